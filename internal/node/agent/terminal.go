package agent

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"
)

// Terminal asks for a pseudo-terminal as a command's input and both its outputs.
type Terminal struct {
	Size Size `json:"Size"`
	// Unclaimed leaves it for another process of the job to make its controlling terminal.
	Unclaimed bool        `json:"Unclaimed"`
	Resized   <-chan Size `json:"-"`
}

// Size is a terminal's, in characters.
type Size struct {
	Rows    uint16 `json:"Rows"`
	Columns uint16 `json:"Columns"`
}

// openTerminal returns the command's end.
func (r *reaper) openTerminal(p *process, size Size) (*os.File, error) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	var locked, number uint32
	var slave *os.File
	err = errors.Join(ioctl(master, syscall.TIOCSPTLCK, unsafe.Pointer(&locked)), ioctl(master, syscall.TIOCGPTN, unsafe.Pointer(&number)), resize(master, size))
	if err == nil {
		slave, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	}
	if err != nil {
		master.Close()
		return nil, err
	}
	p.terminal = master
	r.feed(p, keyboard{master})
	r.pump(p, kindStdout, master)
	return slave, nil
}

// keyboard ends its input as a person does, since the terminal must stay open for the output.
type keyboard struct{ *os.File }

func (k keyboard) Close() error {
	_, err := k.WriteString("\x04")
	return err
}

func resize(terminal *os.File, size Size) error {
	window := [4]uint16{size.Rows, size.Columns}
	return ioctl(terminal, syscall.TIOCSWINSZ, unsafe.Pointer(&window))
}

// ioctl leaves the file non-blocking, which Fd would not.
func ioctl(file *os.File, request uintptr, argument unsafe.Pointer) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var errno syscall.Errno
	err = raw.Control(func(fd uintptr) { _, _, errno = syscall.Syscall(syscall.SYS_IOCTL, fd, request, uintptr(argument)) })
	if err == nil && errno != 0 {
		return errno
	}
	return err
}
