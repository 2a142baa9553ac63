// Lists what the built package declares, for tests/api.
import { fileURLToPath } from 'node:url'

import ts from 'typescript'

const entry = fileURLToPath(new URL('../dist/index.d.ts', import.meta.url))
const program = ts.createProgram([entry], { module: ts.ModuleKind.Node16, types: [] })
const checker = program.getTypeChecker()
const printer = ts.createPrinter({ removeComments: true })
const print = (node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(/\s+/g, ' ')

function list(exported, prefix = '') {
  const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported
  for (const node of symbol.declarations) {
    const whole = print(node).replace(/^export (declare )?/, '')
    let parts = [whole]
    if (ts.isModuleDeclaration(node)) {
      parts = []
      for (const inner of checker.getExportsOfModule(symbol)) list(inner, `${exported.name}.`)
    } else if (node.members) parts = [whole.split(' {')[0], ...[...node.members, ...generatedMembers(node)].map(print)]
    else if (node.type && ts.isTypeAliasDeclaration(node) && ts.isUnionTypeNode(node.type)) {
      parts = node.type.types.map((type) => `| ${print(type)}`)
    }
    for (const part of parts) if (!part.startsWith('#')) console.log(`${prefix}${exported.name}: ${part}`)
  }
}

/** What a class has from its generated base, which is not exported. */
function generatedMembers(node) {
  const base = node.heritageClauses?.[0].types[0]
  return base && print(base).endsWith('Calls') ? checker.getTypeAtLocation(base).symbol.declarations[0].members : []
}

for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)))) {
  list(exported)
}
