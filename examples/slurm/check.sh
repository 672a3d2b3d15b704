#!/usr/bin/env bash
# Runs two sweeps on a throwaway single-node Slurm, and checks that their tables equal those of local
# sweeps. In the first, a task is requeued. The second is cancelled, and submitted again.
#
# It needs root, Go, and Debian's slurmctld, slurmd, slurm-client and munge. All daemons listen on
# loopback only, keep their files in a temporary folder, and are stopped at the end.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
chmod 755 "$work"
daemons=()
export SLURM_CONF=$work/slurm.conf
trap 'set +e; scancel --me; sleep 2; kill "${daemons[@]}"; wait; rm -rf "$work"' EXIT

awkward="$work/a b 'c' \"d\" \$HOME"
mkdir "$awkward" "$work/state" "$work/spool"
go build -o "$awkward/etasim" ./cmd/etasim

cat >"$SLURM_CONF" <<CONF
ClusterName=etasim
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=localhost Default=YES
CONF
mungekey --create --keyfile "$work/munge.key"
# Slurm binds to whatever the host's name resolves to, so it gets a name of its own.
daemon() { unshare --uts sh -c 'hostname localhost && exec "$@"' - "$@" >>"$work/daemons.log" 2>&1 & daemons+=($!); }
daemon munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" --pid-file "$work/munge.pid" --seed-file "$work/munge.seed"
sleep 1
daemon slurmctld -D
daemon slurmd -D -N localhost

# await SECONDS COMMAND... waits for a command to succeed.
await() {
  local end=$((SECONDS + $1))
  shift
  until "$@" >/dev/null 2>&1; do
    [ "$SECONDS" -lt "$end" ] || { echo "gave up waiting for: $*"; tail "$work/daemons.log"; exit 1; }
    sleep 0.2
  done
}
await 30 sh -c 'sinfo -h | grep -q idle'

etasim=$awkward/etasim
check() { "$@" || { echo "failed: $*"; exit 1; }; }
idle() { [ -z "$(squeue --noheader)" ]; }
# submit SWEEP OPTIONS prints the job's ID, if there is anything to submit.
submit() { "$etasim" sweep "$awkward/$1.toml" --out "$awkward/$1" --slurm --set "sweep.slurm=$2" | awk '{print $NF}'; }
compare() {
  "$etasim" sweep "$awkward/$1.toml" --out "$awkward/$1-local" >/dev/null 2>&1
  cmp "$awkward/$1-local/results.csv" "$awkward/$1/results.csv"
  echo "$(grep -c ,done, "$awkward/$1/results.csv") points are done, and the tables are equal"
}

echo "== One task at a time, of which one makes way and comes back"
cat >"$awkward/requeued.toml" <<'TOML'
extends = "mnist"
network.layers = [64, 64]
analysis.enabled = false

[sweep]
seeds = 3
grid.train.epochs = [2, 0.1]
grid.name = ["a b", "'c' \"d\" $HOME"]
TOML
job=$(submit requeued '["--time=10", "--array=%1", "--comment=it'\''s $HOME"]')
await 60 test -e "$awkward/requeued/points/00000/checkpoint"
check [ "$(squeue --noheader --states=running | wc -l)" = 1 ]
# While the array has pending tasks, Slurm 22.05 delivers the signal but reports failure, and
# scancel would send it again and again.
timeout 2 scancel --batch --signal=USR1 "${job}_0" || true
await 30 grep -q requeued "$awkward/requeued/logs/0.log"
await 60 sh -c "squeue -h -j ${job}_0 -t pending | grep -q ."
scontrol update "job=${job}_0" StartTime=now
await 600 idle
cat "$awkward/requeued/logs/0.log"
compare requeued

echo "== Tasks of two CPUs are cancelled"
cat >"$awkward/cancelled.toml" <<'TOML'
extends = "mnist"
network.layers = [64, 64]
analysis.enabled = false
train.epochs = 4
sweep.seeds = 2
TOML
log=$awkward/cancelled/logs/0.log
job=$(submit cancelled '["--cpus-per-task=2"]')
await 60 grep -q "epoch 1" "$log"
scancel "$job"
await 60 idle
check grep -q "with 2 workers" "$log"
check grep -q CANCELLED "$log"
check grep -q ^0,1,stopped, "$awkward/cancelled/results.csv"
check grep -q ^1,2,pending, "$awkward/cancelled/results.csv"

echo "== They are submitted again for the whole node, and then once too often"
check [ -n "$(submit cancelled '["--exclusive"]')" ]
check [ -z "$(submit cancelled '["--exclusive"]')" ]
await 600 idle
cat "$log"
check [ "$(grep -c "with 2 workers" "$log")" = 2 ]
check [ "$(grep -c "epoch 1:" "$log")" = 1 ]
compare cancelled
