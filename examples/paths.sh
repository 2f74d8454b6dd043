#!/usr/bin/env bash
# Where the examples' scripts find weft. They have set $root. An installed weft has another version.
# shellcheck disable=SC2034,SC2154
programs=${WEFT_BUILD:-$root/build}
libraries=$programs
output=$programs
