#!/usr/bin/env bash
# Fuzzes Muster's parsers under AddressSanitizer and UndefinedBehaviorSanitizer, one after another.
#
#   tests/fuzz/run.sh [SECONDS [TARGET...]]    SECONDS for each (600); all of targets/ by default
#
# It needs Clang with libFuzzer (Debian: clang and libclang-rt-dev). What a fuzzer has learnt stays
# in build-fuzz/corpus. An input that breaks a parser goes to build-fuzz/findings: once the fault is
# mended, copy it to inputs/TARGET, where every run of the tests reads it.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly build=${MUSTER_FUZZ_BUILD:-build-fuzz}
readonly seconds=${1:-600}
targets=("${@:2}")

refuse() {
  echo "$0: $1" >&2
  exit 2
}

[[ $seconds =~ ^[1-9][0-9]*$ ]] || refuse "'$seconds' is not a number of seconds"
mapfile -t known < <(basename -s .cpp tests/fuzz/targets/*.cpp)
((${#targets[@]})) || targets=("${known[@]}")
for target in "${targets[@]}"; do
  [[ -f tests/fuzz/targets/$target.cpp ]] || refuse "no target '$target'; there are: ${known[*]}"
done

[[ -f $build/build.ninja ]] ||
  cmake -S . -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_CXX_COMPILER=clang++ -DMUSTER_SANITIZE=ON -DMUSTER_FUZZ=ON
cmake --build "$build" --target "${targets[@]/#/fuzz_}"

export UBSAN_OPTIONS=print_stacktrace=1
status=0
for target in "${targets[@]}"; do
  log=$build/$target.log
  mkdir -p "$build/corpus/$target" "$build/findings"
  verdict="no finding"
  "$build/fuzz_$target" -max_total_time="$seconds" -max_len=4096 -timeout=60 -rss_limit_mb=4096 \
    -print_final_stats=1 -dict="tests/fuzz/dictionaries/$target.dict" \
    -artifact_prefix="$build/findings/$target-" \
    "$build/corpus/$target" "tests/fuzz/inputs/$target" 2>"$log" ||
    { verdict="FAILED, see $log" && status=1; }
  echo "$target: $(sed -n 's/^stat::number_of_executed_units: *//p' "$log") executions, $verdict"
done
exit $status
