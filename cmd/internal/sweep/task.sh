#!/bin/bash
# One task of an etasim sweep. Arguments: etasim, the sweep's folder, the number of the array's
# first point, and flags for etasim. No text of the user's is ever part of this script.
etasim=$1 dir=$2 point=$(($3 + SLURM_ARRAY_TASK_ID))
shift 3
exec >>"$dir/logs/$point.log" 2>&1

# Slurm sends USR1 shortly before the time limit, and TERM to cancel or to preempt.
limit=
trap 'limit=1; kill -USR1 "$task"' USR1
trap 'kill -TERM "$task"' TERM
"$etasim" sweep "$dir" --point "$point" --workers "${SLURM_CPUS_PER_TASK:-1}" "$@" &
task=$!

# A signal ends a wait early.
until wait "$task"; status=$?; ! kill -0 "$task" 2>/dev/null; do :; done

if [ -n "$limit" ] && [ "$status" = 75 ]; then
  echo "requeued at the time limit"
  scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit "$status"
