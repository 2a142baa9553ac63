# shellcheck shell=bash
# Resolves a coordinate with Maven, from folders alone.

# stand_in GROUP ARTIFACT VERSION PACKAGING FILE: this machine's copy, in place of Maven Central's.
stand_in() {
  local folder=$SCRATCH/central/${1//.//}/$2/$3
  mkdir -p "$folder"
  cp "$5" "$folder/$2-$3.$4"
  echo "<project><modelVersion>4.0.0</modelVersion><groupId>$1</groupId><artifactId>$2</artifactId>
    <version>$3</version></project>" >"$folder/$2-$3.pom"
}

# resolve COORDINATE PACKAGING: prints the class path of a project that has only this dependency.
resolve() {
  local group artifact version
  IFS=: read -r group artifact version <<<"$1"
  stand_in org.jetbrains.kotlin kotlin-stdlib 2.1.0 jar "$KOTLIN_HOME/lib/kotlin-stdlib.jar"
  stand_in org.jetbrains.kotlinx kotlinx-coroutines-core-jvm 1.8.0 jar "$KOTLIN_HOME/lib/kotlinx-coroutines-core-jvm.jar"
  stand_in net.java.dev.jna jna 5.13.0 jar "$JNA_JAR"
  stand_in net.java.dev.jna jna 5.17.0 aar /dev/null
  cat >"$SCRATCH/pom.xml" <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.example</groupId><artifactId>app</artifactId><version>1</version>
  <repositories>
    <repository>
      <id>deckwire</id><url>file://$SCRATCH/maven</url><releases><checksumPolicy>fail</checksumPolicy></releases>
    </repository>
    <repository><id>central</id><url>file://$SCRATCH/central</url></repository>
  </repositories>
  <pluginRepositories>
    <pluginRepository><id>central</id><url>file:///usr/share/maven-repo</url></pluginRepository>
  </pluginRepositories>
  <dependencies>
    <dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version><type>$2</type></dependency>
  </dependencies>
</project>
POM
  local plugins=(/usr/share/maven-repo/org/apache/maven/plugins/maven-dependency-plugin/3.*)
  MAVEN_OPTS=$JAVA_OPTS mvn --quiet --batch-mode --offline -Daether.offline.protocols=file --file "$SCRATCH/pom.xml" \
    "-Dmaven.repo.local=$SCRATCH/fetched" "-Dmdep.outputFile=$SCRATCH/classpath" \
    "org.apache.maven.plugins:maven-dependency-plugin:${plugins[0]##*/}:build-classpath" >&2 || return
  cat "$SCRATCH/classpath"
}
