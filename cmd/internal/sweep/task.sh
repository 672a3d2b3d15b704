#!/bin/bash
# One task of an etasim sweep. Arguments: etasim, the sweep's folder, and flags for etasim.
# No text of the user's is ever part of this script.
etasim=$1
dir=$2
shift 2
task=$SLURM_ARRAY_TASK_ID
job=${SLURM_ARRAY_JOB_ID}_$task
exec >>"$dir/logs/$task.log" 2>&1

# Slurm sets the first only under --cpus-per-task.
workers=${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}

# Stop with a tenth of the time left, or 90 s if that is less. Slurm's own warning
# signal would not do, as it may come a minute early. Zero means no limit.
budget=0
end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$job" --format=%e)
if [[ $end =~ ^[0-9]+$ ]]; then
  left=$((end - $(date +%s)))
  margin=$((left / 10 < 90 ? left / 10 : 90))
  budget=$((left > 0 ? left - margin : 1))
fi

# TERM cancels or preempts the task. USR1 asks it to make way and to come back.
come_back=
trap 'come_back=1; kill -USR1 "$process"' USR1
trap 'kill -TERM "$process"' TERM
SECONDS=0
"$etasim" sweep "$dir" --task "$task" --workers "$workers" --max-time "${budget}s" "$@" &
process=$!

# A signal ends a wait early, with a status above 128.
while kill -0 "$process" 2>/dev/null; do
  wait "$process"
done
wait "$process"
status=$?

if [ "$budget" -gt 0 ] && [ "$SECONDS" -ge "$budget" ]; then
  come_back=1
fi
if [ -n "$come_back" ] && [ "$status" = 75 ]; then
  echo "requeued after $SECONDS s"
  scontrol requeue "$job"
fi
exit "$status"
