# shellcheck shell=bash
# Compiles the classes that the jar and the AAR share.

# shellcheck source=bindings/uniffi/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

[[ -x ${KOTLIN_HOME:-}/bin/kotlinc ]] || fail "Set KOTLIN_HOME to the folder of the Kotlin compiler, 2.1 or later."
[[ -f ${JNA_JAR:-} ]] || fail "Set JNA_JAR to jna.jar, 5.13 or later."

# The compiler's short life does not repay the JVM's slower optimizer, and its default heap is tight.
export JAVA_OPTS=${JAVA_OPTS:--Xmx2g -XX:TieredStopAtLevel=1 -XX:+UseSerialGC}

# compile_classes LIBRARY CLASSES_JAR
compile_classes() {
  local plumbing=$TARGET_DIR/kotlin/plumbing
  rm -rf "$plumbing"
  run_uniffi kotlin "$1" "$plumbing"
  "$KOTLIN_HOME/bin/kotlinc" -module-name deckwire ${DECKWIRE_DENY_WARNINGS:+-Werror} \
    -language-version 2.1 -api-version 2.1 -Xjdk-release=1.8 \
    -classpath "$JNA_JAR:$KOTLIN_HOME/lib/kotlinx-coroutines-core-jvm.jar" \
    "$UNIFFI/kotlin/src" "$plumbing" -d "$2"
}
