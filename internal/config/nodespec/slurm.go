package nodespec

import (
	"fmt"
	"regexp"
	"time"
)

// Allocation holds what a new Slurm allocation asks for. Its JSON enters the key of a bisect's state.
type Allocation struct {
	Account     string        `json:"Account"`
	QOS         string        `json:"QOS"`
	Reservation string        `json:"Reservation"`
	TimeLimit   time.Duration `json:"TimeLimit"`
	// OwnJob, if set, names a new job, which is asked for even from inside another.
	OwnJob string `json:"OwnJob"`
}

var partitionNames = regexp.MustCompile(`^(\w[\w.+-]*(,\w[\w.+-]*)*)?$`)

// CheckPartition refuses what cannot name a partition, or a list of them.
func CheckPartition(partition string) error {
	if !partitionNames.MatchString(partition) {
		return fmt.Errorf("%q is not a partition's name; sinfo -s lists them", partition)
	}
	return nil
}
