# The Debian package. scripts/release gathers these files and sets the variables.
name: orcfan
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: utils
maintainer: The orcfan project
description: Splits records into one ORC file per key on HDFS, exactly once
umask: 0o022
contents:
  - {src: orcfan, dst: /usr/bin/orcfan}
  - {src: completion.bash, dst: /usr/share/bash-completion/completions/orcfan}
  - {src: completion.zsh, dst: /usr/share/zsh/vendor-completions/_orcfan}
  - {src: completion.fish, dst: /usr/share/fish/vendor_completions.d/orcfan.fish}
  - {src: "*.md", dst: /usr/share/doc/orcfan/}
  - {src: docs, dst: /usr/share/doc/orcfan/docs, type: tree}
