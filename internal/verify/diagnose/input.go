package diagnose

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"io"

	"github.com/ulikunitz/xz"

	"github.com/mpiport/mpiport/internal/base/textfile"
)

// maxLayers stops a file that unpacks to itself.
const maxLayers = 4

// decode decompresses and decodes a log, going by the first bytes and never by a name.
func decode(r io.Reader) (io.Reader, error) {
	for range maxLayers {
		buffered := bufio.NewReaderSize(r, blockBytes)
		head, err := buffered.Peek(10)
		if err != nil && len(head) == 0 && !errors.Is(err, io.EOF) {
			return nil, err
		}
		begins := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
		switch {
		case begins("\x1f\x8b\x08"):
			r, err = gzip.NewReader(buffered)
		case begins("\xfd7zXZ\x00"):
			r, err = xz.NewReader(buffered)
		case begins("BZh") && bytes.HasSuffix(head, []byte("1AY&SY")):
			r, err = bzip2.NewReader(buffered), nil
		case begins("\x28\xb5\x2f\xfd"):
			err = errors.New("it is packed with zstd; pipe it through zstdcat")
		case begins("PK\x03\x04"):
			err = errors.New("it is a zip archive; pipe it through unzip -p")
		default:
			return textfile.NewReader(io.MultiReader(buffered, failing{err})), nil
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, errors.New("it is compressed too many times over; unpack it first")
}

// failing hands on an error that Peek has taken.
type failing struct{ err error }

func (f failing) Read([]byte) (int, error) {
	if f.err == nil {
		return 0, io.EOF
	}
	return 0, f.err
}
