// Package textfile reads text as editors save it: with or without a byte order mark, in UTF-8 or UTF-16, with any line ends.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge is input past the caller's limit.
var ErrTooLarge = errors.New("it is too large")

// NewReader decodes to UTF-8 by the byte order mark. Input without one passes unchanged, as do line ends.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode is NewReader for bytes in memory.
func Decode(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // what cannot be decoded is replaced
	return text
}

// EncodeLike undoes Decode: it gives text the byte order mark and the encoding of original.
func EncodeLike(original, text []byte) []byte {
	switch {
	case len(text) == 0:
	case bytes.HasPrefix(original, []byte("\xff\xfe")):
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	case bytes.HasPrefix(original, []byte("\xfe\xff")):
		text, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	case bytes.HasPrefix(original, []byte("\ufeff")):
		// The library's encoder would replace the bytes that are not UTF-8.
		text = append([]byte("\ufeff"), text...)
	}
	return text
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Text is Decode that ends every line with a line feed alone.
func Text(data []byte) string { return lineEnds.Replace(string(Decode(data))) }

// Read is Text for at most limit bytes of input.
func Read(r io.Reader, limit int64) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", ErrTooLarge
	}
	return Text(data), nil
}

// ReadFile is Read for a file.
func ReadFile(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Read(file, limit)
}
