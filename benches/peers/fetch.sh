#!/usr/bin/env bash
# Fetches the JARs that the benchmarks read into the folder $1. Needs Debian 12's apt and pip.
set -euo pipefail
cd "$1"
if [ ! -e guava.jar ]; then
  apt-get download -qq libguava-java
  dpkg -x libguava-java_*.deb guava
  cp guava/usr/share/java/guava.jar .
fi
if [ ! -e pyspark ]; then
  python3 -m venv env
  env/bin/pip install -q wheel setuptools
  env/bin/pip download -q --no-deps --no-build-isolation pyspark==3.5.1
  tar xzf pyspark-3.5.1.tar.gz pyspark-3.5.1/deps/jars
  mv pyspark-3.5.1/deps/jars pyspark
fi
