package fabric

// A Job is how ranks reach each other before there is a fabric. boot.Job has the details.
type Job interface {
	Rank() int
	Size() int
	Host(rank int) int
	Put(key, value string) error
	Barrier() error
	Get(rank int, key string) (string, error)
}

// Neighbours returns the ranks that the launcher placed on this one's host, itself included, in order.
func Neighbours(job Job) (ranks []Peer) {
	own := job.Host(job.Rank())
	for rank := range job.Size() {
		if job.Host(rank) == own {
			ranks = append(ranks, Peer(rank))
		}
	}
	return ranks
}
