#!/bin/sh
# Prints the C table that compiler/load/builtin.h declares, with one row for each policies/NAME.yml given.
set -eu

echo '#include "load/builtin.h"'

number=0
for file; do
    number=$((number + 1))
    bytes=$(od -A n -v -t u1 "$file")
    echo "static const unsigned char text_${number}[] = {"
    printf '%s\n' "$bytes" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done

echo 'const struct builtin builtins[] = {'
number=0
for file; do
    number=$((number + 1))
    name=${file##*policies/}
    echo "{\"builtin:${name%.yml}\", (const char *)text_$number, sizeof text_$number - 1},"
done
echo '{0}};'
