package facts

import (
	"fmt"
	"slices"
	"strings"
)

// VerbsStatus says whether verbs work, or else what stops them.
type VerbsStatus string

// The statuses, in the order in which a node gets past them.
const (
	NoAdapter    VerbsStatus = "no-adapter"
	NoDriver     VerbsStatus = "no-driver"   // in the kernel
	NoProvider   VerbsStatus = "no-provider" // in user space
	NoPermission VerbsStatus = "no-permission"
	OpenFailed   VerbsStatus = "open-failed"
	PortDown     VerbsStatus = "port-down"
	QPFailed     VerbsStatus = "qp-failed"
	VerbsUnknown VerbsStatus = "unknown"
	VerbsOK      VerbsStatus = "ok"
)

// Verbs describes the RDMA adapters.
type Verbs struct {
	// Status is that of the best device.
	Status VerbsStatus `json:"status,omitempty" oneof:"no-adapter,no-driver,no-provider,no-permission,open-failed,port-down,qp-failed,unknown,ok"`
	// Via is libibverbs, ibv_devinfo or sysfs.
	Via string `json:"via,omitempty"`
	// Note says why something was not tried, as where ibv_devinfo stood in.
	Note    string   `json:"note,omitempty"`
	Devices []Device `json:"devices,omitzero"`
}

// Device is an RDMA adapter. A limit of zero is not known.
type Device struct {
	Name   string      `json:"name"`
	Status VerbsStatus `json:"status,omitempty" oneof:"no-driver,no-provider,no-permission,open-failed,port-down,qp-failed,unknown,ok"`
	// Error is what lies behind a Status other than ok.
	Error string `json:"error,omitempty"`
	// RootOnly says that no other user can open the device file.
	RootOnly bool   `json:"root_only,omitempty"`
	Firmware string `json:"firmware,omitempty"`
	// Transport is libibverbs' word. RoCE is infiniband over a port whose link layer is Ethernet.
	Transport string `json:"transport,omitempty" oneof:"infiniband,iwarp,usnic,unspecified"`
	Ports     []Port `json:"ports,omitzero"`
	MaxQP     int    `json:"max_qp,omitempty"`
	MaxQPWR   int    `json:"max_qp_wr,omitempty"`
	MaxSGE    int    `json:"max_sge,omitempty"`
	MaxCQE    int    `json:"max_cqe,omitempty"`
	SRQ       *bool  `json:"srq,omitempty"`
	XRC       *bool  `json:"xrc,omitempty"`
	QPsInUse  *int   `json:"qps_in_use,omitempty"`
	// QPCreated says whether a queue pair could really be made.
	QPCreated *bool `json:"qp_created,omitempty"`
	// QPTypes are those of which one was made. It is nil where they were not tried, or could not be told from a lack of resources.
	QPTypes []QPType `json:"qp_types,omitzero"`
	// MemoryRegistered says whether a 4 MiB buffer could be registered.
	MemoryRegistered *bool     `json:"memory_registered,omitempty"`
	Stress           *QPStress `json:"qp_stress,omitempty"`
}

// QPType is a type of queue pair.
type QPType string

// The types that the probe tries. DC is NVIDIA's own, and SRD is EFA's.
const (
	RC  QPType = "rc"
	UC  QPType = "uc"
	UD  QPType = "ud"
	DC  QPType = "dc"
	SRD QPType = "srd"
)

// Lacks reports whether the device is known to have no queue pairs of a type.
func (d Device) Lacks(kind QPType) bool {
	if d.QPTypes != nil {
		return !slices.Contains(d.QPTypes, kind)
	}
	switch d.Transport {
	case "iwarp":
		return kind != RC
	case "usnic", "unspecified":
		return kind == RC || kind == UC || kind == DC
	}
	return false
}

// Port is a port of a Device.
type Port struct {
	Number    int    `json:"number,omitempty"`
	State     string `json:"state,omitempty" oneof:"down,init,armed,active,unknown"`
	LinkLayer string `json:"link_layer,omitempty"`
}

// Active reports whether the port carries traffic.
func (p Port) Active() bool { return p.State == "active" }

// QPStress is the result of making queue pairs until something says stop.
type QPStress struct {
	Requested int `json:"requested"`
	Created   int `json:"created"`
	// StoppedBy is request, adapter, time or memory. Only with adapter is Created a ceiling.
	StoppedBy string `json:"stopped_by"`
	Error     string `json:"error,omitempty"`
}

// usable is nil where that is not known.
func (v Verbs) usable() *bool {
	switch v.Status {
	case "":
		if v.Devices == nil {
			return nil
		}
		return new(slices.ContainsFunc(v.Devices, Device.usable))
	case VerbsUnknown:
		return nil
	}
	return new(v.Status == VerbsOK)
}

// usable takes a hand-written device at its word where it leaves the ports out.
func (d Device) usable() bool {
	return (d.Status == "" || d.Status == VerbsOK) &&
		(d.QPCreated == nil || *d.QPCreated) &&
		(d.Ports == nil || slices.ContainsFunc(d.Ports, Port.Active))
}

// networks are the values of verbs.network, in the order in which stacks prefer them.
var networks = []string{"infiniband", "roce", "iwarp", "other"}

// Network is the best that a working device offers: infiniband (as Omni-Path also shows itself), roce, iwarp,
// or other for one without reliable connections, such as EFA. It is empty where that is not known.
func (v Verbs) Network() string {
	var offered []string
	for _, d := range v.Devices {
		if d.usable() {
			offered = append(offered, d.networks()...)
		}
	}
	if i := slices.IndexFunc(networks, func(name string) bool { return slices.Contains(offered, name) }); i >= 0 {
		return networks[i]
	}
	return ""
}

// Network is that of a node with this device alone.
func (d Device) Network() string { return Verbs{Devices: []Device{d}}.Network() }

func (d Device) networks() (names []string) {
	switch {
	case d.Lacks(RC):
		return []string{"other"}
	case d.Transport == "iwarp":
		return []string{"iwarp"}
	}
	for _, port := range d.Ports {
		if name := map[string]string{"InfiniBand": "infiniband", "Ethernet": "roce"}[port.LinkLayer]; name != "" && port.Active() {
			names = append(names, name)
		}
	}
	return names
}

// qpTypes lists those that some working device has made.
func (v Verbs) qpTypes() (names []string) {
	for _, d := range v.Devices {
		for _, kind := range d.QPTypes {
			if d.usable() && !slices.Contains(names, string(kind)) {
				names = append(names, string(kind))
			}
		}
	}
	return names
}

func (v Verbs) addTo(flat Flat) {
	flat.setBool("verbs.usable", v.usable())
	flat.setText("verbs.network", v.Network())
	if names := v.qpTypes(); names != nil {
		flat["verbs.qp_types"] = names
	}
}

// PortStates words the state of each port.
func PortStates(ports []Port) string {
	var states []string
	for _, port := range ports {
		states = append(states, fmt.Sprintf("port %d is %s", port.Number, port.State))
	}
	return strings.Join(states, ", ")
}
