# Runs as the first process of new PID, mount, network and UTS namespaces, so
# that all it starts and mounts ends with it. It ends when its input closes.
#
#   sh cluster.sh DIR SHARED WITH_SLURM HOSTS
set -eu
dir=$1 shared=$2 with_slurm=$3 count=$4
names=$(seq -f n%g "$count")
c=/run/cluster
umask 022

mount -t tmpfs -o mode=755 run /run
mkdir -p $c /run/shared /run/netns /run/sshd /run/munge
mount --bind "$dir" $c
mount --bind "$shared" /run/shared
cd $c
mkdir home
for name in $names; do mkdir -p state/$name; done

hostname head
ip link set lo up
ip link add switch type bridge
ip address add 10.77.0.254/24 dev switch
ip link set switch up

{
    echo "127.0.0.1 localhost"
    echo "10.77.0.254 head"
    for name in $names; do echo "10.77.0.${name#n} $name"; done
    echo "10.77.0.253 dead"
} >hosts
echo "hosts: files" >nsswitch.conf
for shell in sh tcsh; do
    { echo "root:*:0:0::$c/home:/bin/$shell"; grep -v '^root:' /etc/passwd; } >passwd.$shell
done
mount --bind hosts /etc/hosts
mount --bind nsswitch.conf /etc/nsswitch.conf
mount --bind passwd.sh /etc/passwd
echo 'echo -n "Welcome to n2, and no newline"; sh -c "echo quota exceeded >&2"' >home/.cshrc

ssh-keygen -q -t ed25519 -N '' -f host_key
ssh-keygen -q -t ed25519 -N '' -f user_key
echo "cluster $(cat host_key.pub)" >known_hosts
cat >sshd_config <<END
HostKey $c/host_key
AuthorizedKeysFile $c/user_key.pub
PidFile none
StrictModes no
UsePAM no
MaxStartups 500
END
cat >ssh_config <<END
Host a* unknown-key
    HostName n1
Host slow
    ProxyCommand sh -c "cat >/dev/null; true"
Host * !unknown-key
    HostKeyAlias cluster
Host *
    IdentityFile $c/user_key
    IdentitiesOnly yes
    UserKnownHostsFile $c/known_hosts
    GlobalKnownHostsFile /dev/null
    StrictHostKeyChecking yes
END

cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthType=auth/munge
StateSaveLocation=$c/state
SlurmdSpoolDir=$c/state/%n
SlurmctldPidFile=$c/state/slurmctld.pid
SlurmdPidFile=$c/state/%n.pid
SlurmctldLogFile=$c/slurmctld.log
SlurmdLogFile=$c/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_min_interval=0,batch_sched_delay=0
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
END
echo "CgroupPlugin=cgroup/v1" >cgroup.conf
export SLURM_CONF=$c/slurm.conf
if [ "$with_slurm" = true ]; then
    {
        slurmd -C | sed -n "1{s/^NodeName=[^ ]*/NodeName=n[1-$count]/; s/ RealMemory=.*//; p}"
        echo "PartitionName=main Nodes=n[1-$count] Default=YES"
        echo "PartitionName=second Nodes=n2"
        echo "PartitionName=closed Nodes=n[1-$count] State=DOWN"
    } >>slurm.conf
    mungekey --create --keyfile=munge.key
    munged --force --key-file=$c/munge.key --log-file=$c/munged.log --seed-file=$c/state/seed
    slurmctld
fi

cat >host.sh <<'END'
set -eu
name=$1 shared=$2 with_slurm=$3
hostname "$name"
ip link set lo up
ip address add "10.77.0.${name#n}/24" dev eth0
ip link set eth0 up
for dir in /var/tmp /tmp /dev/shm; do mount -t tmpfs private $dir; done
if [ "$name" = n2 ]; then
    mount -o remount,noexec /tmp
    mount --bind passwd.tcsh /etc/passwd
fi
mkdir -p "$shared"
mount --bind /run/shared "$shared"
unset TMPDIR
if [ "$with_slurm" = true ]; then slurmd -N "$name"; fi
/usr/sbin/sshd -f "$PWD/sshd_config" -E "$PWD/sshd-$name.log"
until grep -q ':0016 00000000:0000 0A' /proc/net/tcp; do sleep 0.02; done
touch "$name.ready"
# A shell that waits buries every orphan.
sleep infinity
exit
END
for name in $names; do
    ip netns add $name
    ip link add $name master switch up type veth peer name eth0 netns $name
    nsenter --net=/run/netns/$name unshare --mount --uts --ipc --pid --fork --mount-proc \
        sh host.sh $name "$shared" "$with_slurm" &
done
for name in $names; do
    until [ -e $name.ready ]; do sleep 0.02; done
done
if [ "$with_slurm" = true ]; then
    until [ "$(sinfo -h -p main -t idle -o %D)" = "$count" ]; do sleep 0.1; done
fi
echo ready
cat >/dev/null
exit
