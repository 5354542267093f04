"""Apache Kafka's jars and a Java to run them, from the machine or else fetched into the user's cache."""

import asyncio
import fcntl
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

KAFKA_VERSION = "4.4.0"
MIN_JAVA_VERSION = 17
ARTIFACTS = (
    ("org.apache.kafka", "kafka_2.13", KAFKA_VERSION),
    ("org.apache.kafka", "kafka-tools", KAFKA_VERSION),
    ("org.slf4j", "slf4j-api", "2.0.17"),
    ("org.slf4j", "slf4j-simple", "2.0.17"),
)
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


@dataclass(frozen=True)
class KafkaInstall:
    java: Path
    jars: Path

    def command(self, main_class, *arguments, heap="512m"):
        # A small heap and the quick compiler only: start-up time matters more here than peak speed.
        options = [f"-Xmx{heap}", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
        options.append("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
        return [str(self.java), *options, "-cp", f"{self.jars}/*", main_class, *map(str, arguments)]


def install_kafka():
    cache = user_cache_path("issuetracker", ensure_exists=True)
    jars = cache / f"kafka-{KAFKA_VERSION}"
    with (cache / "kafka.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        java = _machine_java() or from_conda_forge(cache / "java", "openjdk 17.*", "java")
        if not jars.exists():
            maven = shutil.which("mvn") or from_conda_forge(cache / "maven", "maven 3.*", "mvn")
            _fetch_jars(maven, java, jars)
    return KafkaInstall(java, jars)


def _machine_java():
    java = shutil.which("java")
    if java is None:
        return None
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "(\d+)', banner)
    return Path(java) if version and int(version[1]) >= MIN_JAVA_VERSION else None


def from_conda_forge(prefix, spec, program):
    finished = prefix / ".installed"
    if not finished.exists():
        import rattler

        async def install():
            machine = rattler.VirtualPackage.detect()
            records = await rattler.solve(["conda-forge"], [spec], virtual_packages=machine)
            await rattler.install(records, target_prefix=prefix, show_progress=False)

        print(f"Installing {spec} into {prefix}", file=sys.stderr)
        asyncio.run(install())
        finished.touch()
    return prefix / "bin" / program


def _fetch_jars(maven, java, jars):
    print(f"Fetching Apache Kafka {KAFKA_VERSION} into {jars}", file=sys.stderr)
    project = jars.with_name(f"{jars.name}.partial")
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>"
        f"<version>{version}</version></dependency>"
        for group, name, version in ARTIFACTS
    )
    (project / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>issuetracker</groupId>"
        "<artifactId>broker</artifactId><version>1</version><packaging>pom</packaging>"
        f"<dependencies>{dependencies}</dependencies></project>"
    )
    # Maven looks at JAVA_HOME first, which may name an older Java than the one we chose.
    environment = {name: value for name, value in os.environ.items() if name != "JAVA_HOME"}
    environment["PATH"] = f"{java.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    command = [
        maven,
        "--batch-mode",
        "--quiet",
        COPY_JARS,
        "-DincludeScope=runtime",
        "-DoutputDirectory=jars",
    ]
    run = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
    if run.returncode:
        raise RuntimeError(f"Maven could not fetch Kafka:\n{run.stdout}{run.stderr}")
    (project / "jars").rename(jars)
    shutil.rmtree(project)
