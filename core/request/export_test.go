package request

func (p *Pool) Looks() *int { return &p.looks }

func (r *Request) IsDone() bool { return r.done() }

// AnyFinished returns the test that a wait for any of the requests makes after each poll.
func (p *Pool) AnyFinished(requests []*Request) func() bool {
	return (&scan{pool: p, requests: requests}).anyFinished
}
