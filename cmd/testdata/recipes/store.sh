#!/bin/bash
# Stores a run of every recipe in this folder, as the fixtures of one format.
#
#   store.sh ETASIM OUT [NAME...]
#
# For each recipe, or each one named, OUT/NAME gets what the binary ETASIM leaves behind:
#
#   stopped    a run that was cut off near its middle
#   done       that run, resumed to its end
#   extended   the results of lengthening it, by the setting in `longer` below
#   tested     the results of `etasim test` on it, unless that is refused
set -eu
etasim=$(realpath "$1")
out=$(realpath -m "$2")
shift 2
recipes=$(dirname "$(realpath "$0")")

declare -A longer=(
  [rate]=train.epochs=44 [lif]=train.epochs=7 [arms]=protocol.seeds=3 [circuit]=train.epochs=7
  [static]=duration=3500ms [plastic]=duration=22s [summed]=duration=22s [sources]=duration=3500ms
  [written]=duration=3500ms [sequences]=protocol.seeds=3
)
names=${*:-${!longer[*]} sweep}

# A run stores the absolute path of its data, so work in a place that says nothing of this machine.
work=/tmp/etasim
rm -rf $work
cp -r "$recipes" $work
cd $work

# progress prints how far a run is, in trials or in simulated milliseconds.
progress() {
  awk '/"trials"/ { print int($2); exit } /"simulated_seconds"/ { print int(1000 * $2); exit }' "$1/summary.json"
}

# halfway succeeds if the run $1 has done between a third and two thirds of what the run $2 has.
halfway() {
  [ -f "$1/summary.json" ] && (( 3 * $(progress "$1") > $(progress "$2") && 3 * $(progress "$1") < 2 * $(progress "$2") ))
}

# cut_off tries a command with ever more time, until the run in the folder $2 is halfway.
cut_off() {
  local command=$1 run=$2 whole=$3
  for attempt in $(seq 400); do
    rm -rf "$name/stopped"
    $command $((attempt % 40 * 2 + 1)) 2>/dev/null || true
    if halfway "$run" "$whole"; then return; fi
  done
  echo "no stop landed in $name" >&2
  exit 1
}

stop_run() { "$etasim" run "$name.toml" --out "$name/stopped" --workers 1 --max-time "$1ms"; }
stop_sweep() { "$etasim" sweep "$name.toml" --out "$name/stopped" --workers 1 --max-time "$(($1 * 10))ms"; }
stop_arms() { stop_run $(($1 * 20)); }

for name in ${names/sweep/}; do
  "$etasim" run $name.toml --out whole/$name --workers 1
  if [ $name = arms ] || [ $name = sequences ]; then
    cut_off stop_arms $name/stopped whole/$name
  else
    cut_off stop_run $name/stopped whole/$name
  fi
  cp -r $name/stopped $name/done
  "$etasim" resume $name/done
  cp -r $name/done $name/extended
  "$etasim" resume $name/extended --set "${longer[$name]}"
  "$etasim" test $name/done --out $name/tested || echo "$name has no test" >&2
done >/dev/null

if [[ $names == *sweep* ]]; then
  name=sweep
  "$etasim" sweep sweep.toml --out whole/sweep --workers 1
  cut_off stop_sweep sweep/stopped/points/00001 whole/sweep/points/00001
  cp -r sweep/stopped sweep/done
  "$etasim" sweep sweep.toml --out sweep/done
fi >/dev/null

rm -rf whole
find . \( -name report.html -o -name figures -o -name '.*' -o -name checkpoint.previous \) ! -name . -prune -exec rm -r {} +
rm -f ./*/{extended,tested}/{checkpoint,experiment.toml,progress.csv}
mkdir -p "$out"
for name in $names; do
  rm -rf "${out:?}/$name"
  cp -r $name "$out"
done
echo '* -text' >"$out/.gitattributes"
