package sim

// Slot orders the events of one tick.
type Slot uint8

// The slots, in order.
const (
	Stimulate Slot = iota // inputs are clamped and damping set
	Deliver               // projections carry earlier activity to their targets
	Integrate             // populations advance and publish
	Sample                // rules note eligibility
	Modulate              // channels broadcast, and rules gate their traces
	Learn                 // optimisers that wait for the end of a trial step
	Observe               // recorders, guards and readouts look on
)

func (s Slot) String() string {
	return [...]string{"stimulate", "deliver", "integrate", "sample", "modulate", "learn", "observe"}[s]
}

// Event is a call of a handler.
type Event struct {
	At  Tick
	Arg int64 // what was passed to [Handler.Post]
}

// queued is an event with its place in the order.
type queued struct {
	Event
	// order holds the slot, the handler's index and the sequence number, from
	// the highest bits down. A scheduled event has sequence number zero.
	order uint64
}

const sequenceBits, handlerBits = 40, 20

func (q *queued) slot() Slot      { return Slot(q.order >> (sequenceBits + handlerBits)) }
func (q *queued) handler() int    { return int(q.order >> sequenceBits & (1<<handlerBits - 1)) }
func (q *queued) sequence() int64 { return int64(q.order & (1<<sequenceBits - 1)) }
func (q *queued) posted() bool    { return q.sequence() > 0 }

func (q *queued) before(other *queued) bool {
	return q.At < other.At || q.At == other.At && q.order < other.order
}

// queue is a binary heap. It is typed, as container/heap would allocate for
// every event.
type queue []queued

func (q *queue) push(event queued) {
	*q = append(*q, event)
	heap := *q
	for i := len(heap) - 1; i > 0; {
		parent := (i - 1) / 2
		if !heap[i].before(&heap[parent]) {
			break
		}
		heap[i], heap[parent] = heap[parent], heap[i]
		i = parent
	}
}

// pop removes the first event.
func (q *queue) pop() {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	if len(*q) > 0 {
		q.replace(last)
	}
}

// dropScheduled leaves only the events that were posted.
func (q *queue) dropScheduled() {
	all := *q
	*q = all[:0]
	for _, event := range all {
		if event.posted() {
			q.push(event) // touches no event that is yet to be read
		}
	}
}

// replace swaps the first event for another.
func (q *queue) replace(event queued) {
	heap := *q
	i := 0
	for child := 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&event) {
			break
		}
		heap[i] = heap[child]
		i = child
	}
	heap[i] = event
}
