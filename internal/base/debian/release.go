package debian

import (
	"bytes"
	_ "embed" // for the keys
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"

	"github.com/mpiport/mpiport/internal/base/usage"
)

// KeyringVariable names further keys, for a mirror that its site signs.
const KeyringVariable = "MPIPORT_DEBIAN_KEYRING"

// systemKeyring has the keys of releases that are newer than this program.
const systemKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg"

// releaseKeys are the public Stable Release Keys of Debian 12 and 13, from the package debian-archive-keyring.
//
//go:embed release-keys.asc
var releaseKeys []byte

func trustedKeys() (openpgp.EntityList, error) {
	keys, err := readKeys(releaseKeys)
	if err != nil {
		return nil, err
	}
	system, _ := os.ReadFile(systemKeyring) // only Debian's family has it
	more, _ := readKeys(system)
	keys = append(keys, more...)
	if file := os.Getenv(KeyringVariable); file != "" {
		data, err := os.ReadFile(file)
		if err == nil {
			more, err = readKeys(data)
		}
		if err != nil {
			return nil, usage.Errorf("%s: %w; name a file that gpg --export wrote", KeyringVariable, err)
		}
		keys = append(keys, more...)
	}
	return keys, nil
}

func readKeys(data []byte) (openpgp.EntityList, error) {
	if bytes.Contains(data, []byte("-----BEGIN PGP")) {
		return openpgp.ReadArmoredKeyRing(bytes.NewReader(data))
	}
	return openpgp.ReadKeyRing(bytes.NewReader(data))
}

// signedSums checks an InRelease file, and gives the sha256 of each index that it lists.
func signedSums(inRelease []byte, keys openpgp.EntityList, suite string) (map[string]string, error) {
	block, _ := clearsign.Decode(inRelease)
	if block == nil {
		return nil, errors.New("it is not signed")
	}
	if _, err := block.VerifySignature(keys, nil); err != nil {
		return nil, fmt.Errorf("it does not bear Debian's signature (%w); if your site signs its mirror, name the key's file in %s", err, KeyringVariable)
	}
	for fields := range paragraphs(string(block.Plaintext)) {
		if fields["Codename"] != suite {
			return nil, fmt.Errorf("it is of release %q, not %s", fields["Codename"], suite)
		}
		sums := map[string]string{}
		for line := range strings.Lines(fields["SHA256"]) {
			if words := strings.Fields(line); len(words) == 3 {
				sums[words[2]] = words[0]
			}
		}
		return sums, nil
	}
	return nil, errors.New("it is empty")
}
