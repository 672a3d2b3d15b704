package tensor

// Panels is a matrix in the layout that products read fastest: its columns
// are cut into panels of 16, and each panel is stored row by row. Weights and
// their gradients live in this layout, so they are never repacked. The layout
// is the same on every processor. Its padding never enters a product.
type Panels struct {
	Rows, Cols int
	Data       []float32
}

// PanelsLen returns the length of Data for the given shape.
func PanelsLen(rows, cols int) int {
	shape := Panels{Rows: rows, Cols: cols}
	return shape.panels() * shape.stride()
}

// NewPanels returns a matrix of zeros.
func NewPanels(rows, cols int) *Panels {
	return &Panels{Rows: rows, Cols: cols, Data: Alloc(PanelsLen(rows, cols))}
}

// Len returns the length of Data.
func (p *Panels) Len() int { return PanelsLen(p.Rows, p.Cols) }

// Shape returns the numbers of rows and of columns.
func (p *Panels) Shape() []int { return []int{p.Rows, p.Cols} }

// Runs calls visit for each run of n values that start at a place in Data, and
// at an index of the same matrix stored row by row. It takes a few rows at a
// time, so that both sides are read and written in stretches.
func (p *Panels) Runs(visit func(place, index, n int)) {
	const rowsAtOnce = 16
	for top := 0; top < p.Rows; top += rowsAtOnce {
		bottom := min(top+rowsAtOnce, p.Rows)
		for col := 0; col < p.Cols; col += Line {
			place := p.Index(top, col)
			n := min(Line, p.Cols-col)
			for row := top; row < bottom; row++ {
				visit(place, row*p.Cols+col, n)
				place += Line
			}
		}
	}
}

func (p *Panels) panels() int { return ceilDiv(p.Cols, Line) }

// stride is the distance between panels. An odd number of lines keeps the
// parts of one row in different cache sets.
func (p *Panels) stride() int { return (p.Rows | 1) * Line }

// Index returns the place of a value in Data.
func (p *Panels) Index(row, col int) int { return col/Line*p.stride() + row*Line + col%Line }

// SetRow sets a row to a·x.
func (p *Panels) SetRow(row int, x []float32, a float32) {
	active.spread(p.row(row), x[:p.Cols], p.stride(), a, false)
}

// AddRow adds a·x to a row.
func (p *Panels) AddRow(row int, x []float32, a float32) {
	active.spread(p.row(row), x[:p.Cols], p.stride(), a, true)
}

// CopyRow copies a row into dst.
func (p *Panels) CopyRow(dst []float32, row int) {
	for col := 0; col < p.Cols; col += Line {
		copy(dst[col:min(col+Line, p.Cols)], p.Data[p.Index(row, col):])
	}
}

// row returns the part of Data that a row spans.
func (p *Panels) row(row int) []float32 { return p.Data[row*Line : p.Index(row, p.Cols-1)+1] }

func spreadGo(dst, x []float32, panel int, a float32, add bool) {
	for i, value := range x {
		place := &dst[i/Line*panel+i%Line]
		if !add {
			*place = 0
		}
		*place += a * value
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
