package networks

import (
	"archive/zip"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim"
)

// WriteWeights gives way to Experiment.WriteWeights.
func (n *Network) WriteWeights(w io.Writer) error {
	archive := zip.NewWriter(w)
	return cmp.Or(n.AddWeights(archive), archive.Close())
}

// Stored names the projections whose weights an archive holds, and a fork takes over.
func (n *Network) Stored() (names []string) {
	for _, p := range n.stored() {
		names = append(names, p.Name)
	}
	return names
}

// AddWeights adds to a NumPy archive. A dense projection is a matrix under its
// name. A plastic sparse one is three vectors: NAME, NAME.pre and NAME.post.
func (n *Network) AddWeights(archive *zip.Writer) (err error) {
	for _, p := range n.stored() {
		if p.Sparse == nil {
			writeArray(archive, p.Name, "<f4", fmt.Sprintf("(%d, %d)", p.Source.Size, p.Target.Size), &err, n.Weights(p.Name)...)
			continue
		}
		pre, post := pairs(p)
		shape := fmt.Sprintf("(%d,)", len(pre))
		writeArray(archive, p.Name, "<f4", shape, &err, n.Weights(p.Name)...)
		writeArray(archive, p.Name+".pre", "<i4", shape, &err, pre)
		writeArray(archive, p.Name+".post", "<i4", shape, &err, post)
	}
	return err
}

func pairs(p *sim.Projection) (pre, post []int32) {
	for source := range p.Source.Size {
		p.Sparse.Each(source, func(_, target int) { pre, post = append(pre, int32(source)), append(post, int32(target)) })
	}
	return pre, post
}

// writeArray writes rows as one array in NumPy's format 1.0, unless there is a
// failure already. The library npyio takes 200 ns to inspect each value.
func writeArray[T float32 | int32](archive *zip.Writer, name, descr, shape string, failure *error, rows ...[]T) {
	if *failure != nil {
		return
	}
	const preamble, headerLength = "\x93NUMPY\x01\x00\x76\x00", 0x76 // 128 bytes in all
	member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy"})
	if err == nil {
		_, err = fmt.Fprintf(member, "%s%-*s\n", preamble, headerLength-1, "{'descr': '"+descr+"', 'fortran_order': False, 'shape': "+shape+", }")
	}
	for i := 0; i < len(rows) && err == nil; i++ {
		err = binary.Write(member, binary.LittleEndian, rows[i])
	}
	*failure = err
}

// OpenWeights checks that a NumPy archive fits the network. It returns the
// projections that it covers, and a function that loads it once the engine has started.
func (n *Network) OpenWeights(path string) (covered []string, load func() error, err error) {
	isWeights := func(name string) bool { return !strings.HasPrefix(name, data.ProfileFolder) }
	arrays, err := data.OpenNPZ(path, isWeights)
	if err != nil {
		return nil, nil, err
	}
	if len(arrays) == 0 {
		return nil, nil, fmt.Errorf("%s holds no arrays", path)
	}
	var known []string
	for _, p := range n.stored() {
		known = append(known, p.Name)
		want, array := []int{p.Source.Size, p.Target.Size}, arrays[p.Name]
		switch {
		case p.Sparse != nil:
			known = append(known, p.Name+".pre", p.Name+".post")
		case array != nil && !slices.Equal(array.Shape, want):
			return nil, nil, fmt.Errorf("%s has shape %v; want [pre post], which is %v", array.Name, array.Shape, want)
		}
	}
	for _, name := range Names(arrays) {
		if isWeights(name) && !slices.Contains(known, name) {
			return nil, nil, fmt.Errorf("%s: %w", path, schema.Unknown("dense or plastic projection", name, known))
		}
	}
	covered = slices.DeleteFunc(n.Stored(), func(name string) bool { return arrays[name] == nil })
	return covered, func() (err error) {
		for _, p := range n.stored() {
			if arrays[p.Name] != nil && err == nil {
				err = loadWeights(p, arrays)
			}
		}
		return err
	}, nil
}

func loadWeights(p *sim.Projection, arrays map[string]*data.Array) error {
	array := arrays[p.Name]
	values, err := array.Floats()
	if err != nil {
		return err
	}
	if slices.Min(values) < p.Min || slices.Max(values) > p.Max {
		return fmt.Errorf("%s has weights outside the projection's bounds, %v to %v", array.Name, p.Min, p.Max)
	}
	p.Version++
	if p.Sparse == nil {
		for pre := range p.Source.Size {
			p.Weights.SetRow(pre, values[pre*p.Target.Size:], 1)
		}
		return nil
	}
	pre, post := pairs(p)
	if len(values) != len(pre) || !holds(arrays[p.Name+".pre"], pre) || !holds(arrays[p.Name+".post"], post) {
		return fmt.Errorf("%s is for other synapses than the %d that this seed and connector draw", array.Name, len(pre))
	}
	copy(p.Sparse.Weights, values)
	return nil
}

// holds reports whether an optional array agrees with a list of neurons.
func holds(array *data.Array, neurons []int32) bool {
	if array == nil {
		return true
	}
	values, err := array.Floats()
	return err == nil && slices.EqualFunc(values, neurons, func(a float32, b int32) bool { return a == float32(b) })
}
