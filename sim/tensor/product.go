package tensor

import "fmt"

const (
	tileRows   = 6 // the tallest tile that a kernel computes
	tilePanels = 4 // the widest
	// A block of c is the unit of work. Its part of a and of b, depth steps at
	// a time, stays in the second-level cache.
	blockRows = 16 * tileRows
	depth     = 800
)

// tileKernel computes one tile of c, or adds to it. Value (i, k) of a is at
// i·aRow + k·aStep. Row i of panel j of c starts at i·cRow + j·cPanel, and
// panel j of b at j·bPanel. The tile's last panel has last columns. The
// kernel also asks the caches for the panel that starts soon values after b.
type tileKernel func(c, a, b []float32, steps, cRow, cPanel, aRow, aStep, bPanel, last, soon int, add bool)

// Product queues c = a·b, with as many rows as a has. Call Wait for the result.
func (p *Pool) Product(c, a *Matrix, b *Panels) {
	if a.Cols != b.Rows || c.Cols != b.Cols || len(c.Data) < a.Rows*c.Cols {
		panic(fmt.Sprintf("tensor: (%d×%d)·(%d×%d) does not fit %d values in rows of %d",
			a.Rows, a.Cols, b.Rows, b.Cols, len(c.Data), c.Cols))
	}
	c.Rows = a.Rows
	p.multiply(All, operands{
		c: c.Data, a: a.Values(), b: b, rows: a.Rows, steps: a.Cols,
		cRow: c.Cols, cPanel: Line, aRow: a.Cols, aStep: 1,
	})
}

// Outer queues c = aᵀ·b, or c += aᵀ·b, for a share of the workers: the sum of
// the outer products of the rows of a with as many rows of b. If then is not
// nil, it is called for each finished range of c.Data, while that is in cache.
func (p *Pool) Outer(share Share, c *Panels, a *Matrix, b *Panels, add bool, then func(lo, hi int)) {
	if a.Rows > b.Rows || c.Rows != a.Cols || c.Cols != b.Cols {
		panic(fmt.Sprintf("tensor: (%d×%d)ᵀ·(%d×%d) does not fit %d×%d",
			a.Rows, a.Cols, b.Rows, b.Cols, c.Rows, c.Cols))
	}
	p.multiply(share, operands{
		c: c.Data, a: a.Values(), b: b, rows: a.Cols, steps: a.Rows, add: add, then: then,
		cRow: Line, cPanel: c.stride(), aRow: 1, aStep: a.Cols, byColumn: true,
	})
}

// operands describes a product in the terms of tileKernel.
type operands struct {
	c, a                      []float32
	b                         *Panels
	rows, steps               int
	cRow, cPanel, aRow, aStep int
	add                       bool
	then                      func(lo, hi int)
	// byColumn gives each worker its own columns rather than rows. A small
	// batch splits its products so, and the weights then stay in one cache.
	byColumn bool
}

// product is a queued product.
type product struct {
	operands
	tiles, down, across int // tiles down c; blocks down and across it
	run                 func(lo, hi int)
}

func (p *Pool) multiply(share Share, o operands) {
	if p.queued == len(p.products) {
		p.products = append(p.products, new(product))
		p.products[p.queued].run = p.products[p.queued].blocks
	}
	job, workers := p.products[p.queued], ceilDiv(p.Workers(), share.Parts)
	job.operands = o
	p.Multiplied.Flops += 2 * int64(o.rows) * int64(o.steps) * int64(o.b.Cols)
	p.Multiplied.Bytes += 4 * int64(o.rows*o.steps+(o.rows+o.steps)*o.b.Cols)
	job.tiles, job.across = ceilDiv(o.rows, tileRows), ceilDiv(o.b.panels(), tilePanels)
	job.down = ceilDiv(o.rows, blockRows)
	if job.down > 1 || job.across < workers {
		job.down = min(job.tiles, ceilDiv(job.down, workers)*workers)
	}
	if p.Workers() > 1 {
		p.queued++
	}
	// A tile of fewer than tileRows rows is bound by reading b, not by arithmetic.
	cost := ceilDiv(job.tiles, job.down) * (o.steps + 2*tileRows) * tilePanels * Line
	p.goOn(share, job.down*job.across, cost, job.run)
}

func (p *product) blocks(lo, hi int) {
	for block := lo; block < hi; block++ {
		down, panel := block/p.across, block%p.across*tilePanels
		if p.byColumn {
			down, panel = block%p.down, block/p.down*tilePanels
		}
		top, bottom := down*p.tiles/p.down, (down+1)*p.tiles/p.down
		p.block(top, bottom, panel, min(panel+tilePanels, p.b.panels()))
	}
}

// tileStart spreads the rows evenly over the tiles, so that none is thin.
func (p *product) tileStart(tile int) int { return tile * p.rows / p.tiles }

// block computes the tiles [top, bottom) of the panels [left, right).
func (p *product) block(top, bottom, left, right int) {
	passes := max(1, ceilDiv(p.steps, depth))
	for pass := range passes {
		first, end := pass*p.steps/passes, (pass+1)*p.steps/passes
		for panel := left; panel < right; panel += active.panels {
			next := p.b.Index(first, (panel+active.panels)*Line) // where the next strip is likely to start
			if lastPanel := panel+active.panels >= right; lastPanel && pass+1 < passes {
				next = p.b.Index(end, left*Line)
			} else if lastPanel && p.byColumn {
				next = p.b.Index(0, left*Line)
			} else if lastPanel {
				next = p.b.Index(0, right%p.b.panels()*Line)
			}
			p.strip(top, bottom, panel, min(active.panels, right-panel), first, end-first, next, p.add || pass > 0)
		}
	}
	for panel := left; panel < right && p.then != nil; panel++ {
		p.then(panel*p.cPanel+p.tileStart(top)*Line, panel*p.cPanel+p.tileStart(bottom)*Line)
	}
}

// strip runs the kernel down the tiles [top, bottom) of adjacent panels. Its
// first tiles each fetch a panel of the next strip, which may be in main memory.
func (p *product) strip(top, bottom, panel, panels, first, steps, nextStrip int, add bool) {
	bPanel := p.b.stride()
	b := p.b.Data[panel*bPanel+first*Line:]
	last := min(Line, p.b.Cols-(panel+panels-1)*Line)
	row := p.tileStart(top)
	for tile := top; tile < bottom; tile++ {
		next, soon := p.tileStart(tile+1), 0
		if tile-top < active.panels {
			soon = nextStrip + (tile-top)*bPanel - p.b.Index(first, panel*Line)
		}
		c, a := p.c[row*p.cRow+panel*p.cPanel:], p.a[min(len(p.a), row*p.aRow+first*p.aStep):]
		active.tiles[next-row-1][panels-1](c, a, b, steps, p.cRow, p.cPanel, p.aRow, p.aStep, bPanel, last, soon, add)
		row = next
	}
}

// tileGo returns the kernel for a tile of one panel.
func tileGo(rows int) tileKernel {
	return func(c, a, b []float32, steps, cRow, _, aRow, aStep, _, last, _ int, add bool) {
		for i := range rows {
			var sums [Line]float32
			out := c[i*cRow:][:last]
			if add {
				copy(sums[:], out)
			}
			for k := range steps {
				value, across := a[i*aRow+k*aStep], (*[Line]float32)(b[k*Line:])
				for j := range sums {
					sums[j] += value * across[j]
				}
			}
			copy(out, sums[:])
		}
	}
}
