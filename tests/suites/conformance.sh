# shellcheck shell=bash
# The conformance runner against our manifests.
need_binaries
conform=$DECKWIRE_BIN_DIR/deckwire-conform

while IFS= read -r manifest; do
  echo "--- $manifest"
  "$conform" manifest "$manifest"
done < <(git ls-files --cached --others --exclude-standard 'examples/*agentdeck-surface.json' tests/conformance/sdk-manifest.json)
