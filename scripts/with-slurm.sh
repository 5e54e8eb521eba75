#!/usr/bin/env bash
# Runs a command beside a throwaway single-node Slurm that listens on loopback only, and then stops that Slurm.
#
#   sudo apt-get install --no-install-recommends slurmctld slurmd slurm-client munge
#   scripts/with-slurm.sh pcgrl sweep examples/sweeps/learning_rate.toml --executor slurm
#
# Its partition is "debug". NODE_CPUS limits the cores that it hands out, and PORT and PORT + 1 are its ports.
set -euo pipefail
export PATH="$PATH:/usr/sbin"
fail() { echo "with-slurm: $*" >&2; exit 2; }

[ $# -gt 0 ] || fail "give a command to run, such as bash."
for program in slurmctld slurmd sinfo munged mungekey; do
    command -v "$program" >/dev/null || fail "$program is missing. Install slurmctld, slurmd, slurm-client and munge."
done
# Slurm can be kept from listening everywhere, but then listens where the host's name points.
host=$(hostname -s)
address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }')
[[ $address == 127.* ]] || fail "this host's name points to ${address:-nothing}. Point it to 127.0.1.1 in /etc/hosts."

home=$(mktemp -d)
port=${PORT:-16817}
daemons=()
stop() {
    if [ ${#daemons[@]} -eq 3 ]; then
        scancel --me 2>/dev/null || true
        for _ in $(seq 40); do [ -n "$(squeue --noheader 2>/dev/null)" ] && sleep 1 || break; done
    fi
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$home"
}
export SLURM_CONF=$home/slurm.conf
trap stop EXIT

cat >"$SLURM_CONF" <<CONF
ClusterName=pcgrl
SlurmctldHost=$host($address)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
# A requeued job waits for its old credential to expire, by default for two minutes.
AuthInfo=socket=$home/munge.socket,cred_expire=10
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=$address CPUs=${NODE_CPUS:-$(nproc)} RealMemory=$(awk '/MemTotal/ { print int($2 / 1024) }' /proc/meminfo)
PartitionName=debug Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
mkdir "$home/state" "$home/spool"
chmod 711 "$home"
mungekey --create --keyfile "$home/munge.key"

# Each in a session of its own, so that a Ctrl-C reaches only the command.
setsid munged --foreground --key-file "$home/munge.key" --socket "$home/munge.socket" --pid-file "$home/munged.pid" \
    --seed-file "$home/munged.seed" >"$home/munged.log" 2>&1 &
daemons+=($!)
for _ in $(seq 50); do [ -S "$home/munge.socket" ] && break || sleep 0.1; done
setsid slurmctld -D >"$home/slurmctld.log" 2>&1 &
daemons+=($!)
setsid slurmd -D -N "$host" >"$home/slurmd.log" 2>&1 &
daemons+=($!)

for _ in $(seq 30); do
    kill -0 "${daemons[@]}" 2>/dev/null || break
    if [ "$(sinfo --noheader --format %T 2>/dev/null)" = idle ]; then
        "$@"
        exit
    fi
    sleep 1
done
tail -n 5 "$home"/*.log >&2
fail "Slurm did not start."
