package archive

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/ulikunitz/xz"
	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/internal/base/process"
)

const bufferSize = 1 << 20

var formats = []struct {
	magic string
	// program is preferred where it is installed: Go's decoders are slower.
	program string
	builtin func(io.Reader) (io.Reader, error)
}{
	{"\x1f\x8b", "gzip", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{"BZh", "bzip2", func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
	{"\xfd7zXZ\x00", "xz", func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) }},
}

// File is a file, or a section of one.
type File interface {
	io.Reader
	io.ReaderAt
}

// Decompress picks the decoder by content, since a file's name may lie.
func Decompress(ctx context.Context, file File) (io.ReadCloser, error) {
	head := make([]byte, 512)
	if _, err := file.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// A plain tar starts with a file's name, which can look like any magic.
	if bytes.HasPrefix(head[257:], []byte("ustar")) {
		return io.NopCloser(file), nil
	}
	for _, format := range formats {
		if !bytes.HasPrefix(head, []byte(format.magic)) {
			continue
		}
		if process.Installed(format.program) {
			return startFilter(ctx, format.program, file)
		}
		plain, err := format.builtin(bufio.NewReaderSize(file, bufferSize))
		return io.NopCloser(plain), err
	}
	return io.NopCloser(file), nil
}

// filter reads a decompressor's output, and its failure in place of the end.
type filter struct {
	cmd    *exec.Cmd
	output *os.File
	stderr strings.Builder
	end    error
}

func startFilter(ctx context.Context, program string, input io.Reader) (*filter, error) {
	output, sink, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer sink.Close()
	// A deep pipe lets the decoder run on while small files are being created.
	_, _ = unix.FcntlInt(sink.Fd(), unix.F_SETPIPE_SZ, bufferSize)
	f := &filter{output: output}
	f.cmd = process.Command{Args: []string{program, "-dc"}, Stdin: input, Stdout: sink, Stderr: &f.stderr}.Cmd(ctx)
	if err := f.cmd.Start(); err != nil {
		output.Close()
		return nil, err
	}
	return f, nil
}

func (f *filter) Read(p []byte) (int, error) {
	if f.end != nil {
		return 0, f.end
	}
	n, err := f.output.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	f.end = io.EOF
	if err := f.cmd.Wait(); err != nil {
		f.end = fmt.Errorf("%s (%w)", strings.Join(strings.Fields(f.stderr.String()), " "), err)
	}
	return n, f.end
}

func (f *filter) Close() error {
	if f.end == nil {
		_ = f.cmd.Process.Kill()
		_ = f.cmd.Wait()
	}
	return f.output.Close()
}
