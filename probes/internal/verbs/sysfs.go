package verbs

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/probes/internal/kernelfs"
)

const (
	deviceClass = "sys/class/infiniband"
	uverbsClass = "sys/class/infiniband_verbs"
	pciDevices  = "sys/bus/pci/devices"
)

// stateNames go by enum ib_port_state. 5 is active with its link under repair.
var stateNames = map[string]string{"1": "down", "2": "init", "3": "armed", "4": "active", "5": "active"}

// transports go by enum rdma_node_type, as libibverbs maps it.
var transports = map[string]string{"1": "infiniband", "2": "infiniband", "3": "infiniband", "4": "iwarp", "5": "usnic", "6": "usnic", "7": "unspecified"}

// kernelDevices gives a device a status only where this user cannot get at it.
func kernelDevices(root kernelfs.Root) []facts.Device {
	files := map[string]string{}
	for _, uverbs := range root.List(uverbsClass) {
		files[root.Text(uverbsClass, uverbs, "ibdev")] = uverbs
	}
	var devices []facts.Device
	for _, name := range root.List(deviceClass) {
		nodeType, _, _ := strings.Cut(root.Text(deviceClass, name, "node_type"), ":")
		device := facts.Device{Name: name, Firmware: root.Text(deviceClass, name, "fw_ver"), Transport: transports[nodeType], Ports: ports(root, name)}
		if files[name] == "" {
			device.Status, device.Error = facts.NoDriver, "it has no entry in /"+uverbsClass
		} else if file, err := os.OpenFile(root.Path("dev/infiniband", files[name]), os.O_RDWR, 0); err != nil {
			device.Status, device.Error = facts.NoPermission, err.Error()
		} else {
			device.RootOnly = rootOnly(file)
			_ = file.Close()
		}
		devices = append(devices, device)
	}
	return devices
}

func rootOnly(file *os.File) bool {
	var stat syscall.Stat_t
	if syscall.Fstat(int(file.Fd()), &stat) != nil {
		return false
	}
	const groupWrite, otherWrite = 0o020, 0o002
	return stat.Uid == 0 && stat.Mode&otherWrite == 0 && (stat.Gid == 0 || stat.Mode&groupWrite == 0)
}

func ports(root kernelfs.Root, device string) []facts.Port {
	found := []facts.Port{}
	for _, name := range root.List(deviceClass, device, "ports") {
		number, _ := strconv.Atoi(name)
		state, _, _ := strings.Cut(root.Text(deviceClass, device, "ports", name, "state"), ":")
		found = append(found, facts.Port{
			Number: number, State: cmp.Or(stateNames[state], "unknown"),
			LinkLayer: root.Text(deviceClass, device, "ports", name, "link_layer"),
		})
	}
	slices.SortFunc(found, func(a, b facts.Port) int { return a.Number - b.Number })
	return found
}

// driverlessAdapters finds InfiniBand and Omni-Path cards by their PCI class.
func driverlessAdapters(root kernelfs.Root) []facts.Device {
	found := []facts.Device{}
	for _, slot := range root.List(pciDevices) {
		if class := root.Text(pciDevices, slot, "class"); slices.Contains([]string{"0x020700", "0x020800", "0x0c0600"}, class) {
			found = append(found, facts.Device{
				Name: "pci-" + slot, Status: facts.NoDriver, Ports: []facts.Port{},
				Error: "a PCI device of class " + class + " has no entry in /" + deviceClass,
			})
		}
	}
	return found
}
