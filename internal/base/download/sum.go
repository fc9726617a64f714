package download

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
)

// SumError says that a file is not the pinned one.
type SumError struct{ where, got, want string }

func (e *SumError) Error() string {
	return fmt.Sprintf("wrong checksum for %s\n  expected sha256 %s\n  got      sha256 %s", e.where, e.want, e.got)
}

// Sum is a file's sha256, as sha256sum prints it.
func Sum(path string) (string, error) {
	content, _, err := openFile(path)
	if err != nil {
		return "", err
	}
	defer content.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, content)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// openFile refuses pipes and devices, which could block for ever.
func openFile(name string) (*os.File, int64, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := os.Open(name)
	return file, info.Size(), err
}

// Verify gives a *SumError if the file's sha256 is not want.
func Verify(path, want string) error {
	got, err := Sum(path)
	if err == nil && got != want {
		return &SumError{path, got, want}
	}
	return err
}
