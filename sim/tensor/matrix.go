package tensor

// Matrix is a row-major matrix with one row for each trial of a batch.
//
// Trials that are still identical share a row: a matrix of Rows rows stands
// for any multiple of that many trials, and trial r is stored in row r mod
// Rows. Data has room for the largest batch.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) *Matrix {
	return &Matrix{Rows: rows, Cols: cols, Data: Alloc(rows * cols)}
}

// Row returns the values of trial r.
func (m *Matrix) Row(r int) []float32 {
	start := m.stored(r) * m.Cols
	return m.Data[start : start+m.Cols]
}

// At returns one value of trial r.
func (m *Matrix) At(r, col int) float32 { return m.Data[m.stored(r)*m.Cols+col] }

func (m *Matrix) stored(r int) int {
	if r < m.Rows {
		return r
	}
	if m.Rows == 1 {
		return 0
	}
	return int(uint32(r) % uint32(m.Rows))
}

// Values returns all rows in use.
func (m *Matrix) Values() []float32 { return m.Data[:m.Rows*m.Cols] }

// Clear leaves one row of zeros, which all trials share.
func (m *Matrix) Clear() {
	m.Rows = 1
	clear(m.Values())
}

// Fork gives each of the first rows trials a row of its own, by copying the
// rows that they share. It does nothing if they have one already.
func (m *Matrix) Fork(rows int) {
	for m.Rows < rows {
		m.Rows += copy(m.Data[m.Rows*m.Cols:rows*m.Cols], m.Values()) / m.Cols
	}
}
