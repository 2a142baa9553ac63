// Both module systems get the same classes, so `instanceof` holds across them.
export * from './index.js'
