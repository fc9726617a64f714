#!/bin/busybox sh
# The guest's first process. It ends as a root shell on the control port,
# through which the driver does the rest. If it exits, the kernel panics.
export PATH=/bin
/bin/busybox --install -s /bin
set -e
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
for module in /mpiport/modules/*.ko; do
	[ ! -e "$module" ] || insmod "$module" || true
done

# Ports get their names a moment after their driver loads.
link_port() {
	for _ in $(seq 3000); do
		[ -e /sys/class/virtio-ports ] && [ -e /sys/bus/pci/drivers/virtio-pci ] || break
		for port in /sys/class/virtio-ports/*; do
			if read -r name 2>/dev/null <"$port/name" && [ "$name" = "$1" ] && [ -e "/dev/${port##*/}" ]; then
				ln -s "${port##*/}" "/dev/$1"
				return
			fi
		done
		usleep 10000
	done
	echo "mpiport: no virtio serial port: the kernel needs VIRTIO_PCI and VIRTIO_CONSOLE, built in or among its modules"
	exit 1
}
link_port control
link_port agent

# A read fails until the driver's end is connected, whereas a write waits for it.
exec 3<>/dev/control
echo mpiport-status 0 >&3
exec sh <&3 >&3 3>&-
