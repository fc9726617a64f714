package install

import (
	"reflect"

	"github.com/mpiport/mpiport/internal/result"
)

// RecordChecks notes the port checks in the manifest of the install in dir, if they have changed.
func RecordChecks(dir string, records []result.CheckRecord) error {
	m, err := ReadManifest(dir)
	if err != nil || reflect.DeepEqual(m.Checks, records) {
		return err
	}
	m.Checks = records
	return m.write(dir)
}
