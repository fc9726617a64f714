package verbs

import (
	"encoding/binary"
	"iter"
	"strings"
	"syscall"
)

// From the kernel's rdma/rdma_netlink.h.
const (
	netlinkRDMA  = 20
	getResources = 5<<10 | 9 // RDMA_NL_NLDEV, RDMA_NLDEV_CMD_RES_GET

	attrDeviceName = 2
	attrSummary    = 15
	attrEntryName  = 17
	attrEntryCount = 18
)

// queuePairsInUse asks the kernel as "rdma resource show" does. A device that
// has no entry is not known.
func queuePairsInUse() map[string]int {
	counts := map[string]int{}
	socket, err := syscall.Socket(syscall.AF_NETLINK, syscall.SOCK_RAW|syscall.SOCK_CLOEXEC, netlinkRDMA)
	if err != nil {
		return counts
	}
	defer syscall.Close(socket)
	request, _ := binary.Append(nil, binary.NativeEndian, syscall.NlMsghdr{
		Len: syscall.SizeofNlMsghdr, Type: getResources, Flags: syscall.NLM_F_REQUEST | syscall.NLM_F_DUMP, Seq: 1,
	})
	if syscall.Sendto(socket, request, 0, &syscall.SockaddrNetlink{Family: syscall.AF_NETLINK}) != nil {
		return counts
	}
	// The kernel queues each part of a dump before the last is read, so an empty socket is its end.
	buffer := make([]byte, 64<<10)
	for {
		n, _, err := syscall.Recvfrom(socket, buffer, syscall.MSG_DONTWAIT)
		if err != nil {
			return counts
		}
		messages, _ := syscall.ParseNetlinkMessage(buffer[:n])
		for _, message := range messages {
			if name, count, ok := parseSummary(message.Data); ok && message.Header.Type == getResources {
				counts[name] = count
			}
		}
	}
}

func parseSummary(message []byte) (device string, queuePairs int, ok bool) {
	for _, entry := range attributes(attribute(message, attrSummary)) {
		if count := attribute(entry, attrEntryCount); len(count) == 8 && text(attribute(entry, attrEntryName)) == "qp" {
			return text(attribute(message, attrDeviceName)), int(binary.NativeEndian.Uint64(count)), true
		}
	}
	return "", 0, false
}

func text(value []byte) string { return strings.TrimRight(string(value), "\x00") }

func attribute(data []byte, wanted uint16) []byte {
	for kind, value := range attributes(data) {
		if kind == wanted {
			return value
		}
	}
	return nil
}

func attributes(data []byte) iter.Seq2[uint16, []byte] {
	const header, flagBits = 4, 0xc000
	return func(yield func(uint16, []byte) bool) {
		for len(data) >= header {
			length, kind := int(binary.NativeEndian.Uint16(data)), binary.NativeEndian.Uint16(data[2:])
			if length < header || length > len(data) || !yield(kind&^flagBits, data[header:length]) {
				return
			}
			data = data[min((length+3)&^3, len(data)):]
		}
	}
}
