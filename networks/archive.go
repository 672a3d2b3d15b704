package networks

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim"
)

// WriteWeights writes a NumPy archive of just what AddWeights adds.
func (n *Network) WriteWeights(w io.Writer) error {
	archive := zip.NewWriter(w)
	return cmp.Or(n.AddWeights(archive), archive.Close())
}

// AddWeights adds all that the network has learned to a NumPy archive. All-to-all
// activity is a matrix under the projection's name. Any other plastic projection
// is three vectors: NAME, NAME.pre and NAME.post. What models have learned
// besides has the name of its variable, such as "population cells/threshold".
func (n *Network) AddWeights(archive *zip.Writer) error {
	for _, p := range n.stored() {
		shape := p.Synapses.Shape()
		arrays := map[string]*array.Array{p.Name: array.Of(p.Export(), shape...)}
		if len(shape) == 1 {
			pre, post := pairs(p)
			arrays[p.Name+".pre"] = array.Of(pre, shape...)
			arrays[p.Name+".post"] = array.Of(post, shape...)
		}
		if err := addArrays(archive, arrays); err != nil {
			return err
		}
	}
	return addArrays(archive, n.Learned())
}

func addArrays(archive *zip.Writer, arrays map[string]*array.Array) error {
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy"})
		if err != nil {
			return err
		}
		if err := arrays[name].WriteNPY(member); err != nil {
			return err
		}
	}
	return nil
}

// pairs returns the two neurons of each synapse, in the order of the weights.
func pairs(p *sim.Projection) (pre, post []int32) {
	var row []sim.Synapse
	for source := range p.Source.Size {
		row = p.Synapses.Row(row[:0], source)
		for _, synapse := range row {
			pre = append(pre, int32(source))
			post = append(post, int32(synapse.Post))
		}
	}
	return pre, post
}

// isLearned reports whether an array's name is that of a model's variable.
func isLearned(name string) bool {
	role, rest, _ := strings.Cut(name, " ")
	return slices.Contains(learningRoles, role) && strings.Contains(rest, "/")
}

// OpenWeights checks that a NumPy archive fits the network. It returns the
// projections that it covers, and a function that loads it once the engine has started.
func (n *Network) OpenWeights(path string) (covered []string, load func() error, err error) {
	isWeights := func(name string) bool { return !strings.HasPrefix(name, data.ProfileFolder) && !isLearned(name) }
	arrays, err := data.OpenNPZ(path, isWeights)
	if err != nil {
		return nil, nil, err
	}
	if len(arrays) == 0 {
		return nil, nil, fmt.Errorf("%s holds no arrays", path)
	}
	var known []string
	for _, p := range n.Projections {
		known = append(known, p.Name)
		want := p.Synapses.Shape() // a list's length is not known yet
		if len(want) == 1 {
			known = append(known, p.Name+".pre", p.Name+".post")
		}
		given := arrays[p.Name]
		switch {
		case given == nil:
			continue
		case len(want) == 2 && !slices.Equal(given.Shape, want):
			return nil, nil, fmt.Errorf("%s has shape %v; want [pre post], which is %v", given.Name, given.Shape, want)
		case len(want) == 1 && len(given.Shape) != 1:
			return nil, nil, fmt.Errorf("%s has shape %v; want a list with a weight for each synapse", given.Name, given.Shape)
		}
		covered = append(covered, p.Name)
	}
	for _, name := range Names(arrays) {
		if isWeights(name) && !slices.Contains(known, name) {
			return nil, nil, fmt.Errorf("%s: %w", path, schema.Unknown("projection", name, known))
		}
	}
	n.ExpectWeights(covered)
	load = func() error {
		for _, name := range covered {
			if err := loadWeights(n.Projection(name), arrays); err != nil {
				return err
			}
		}
		return n.loadLearned(path)
	}
	return covered, load, nil
}

func loadWeights(p *sim.Projection, arrays map[string]*data.Array) error {
	given := arrays[p.Name]
	values, err := given.Floats()
	if err != nil {
		return err
	}
	if len(given.Shape) == 1 {
		pre, post := pairs(p)
		if len(values) != len(pre) || !holds(arrays[p.Name+".pre"], pre) || !holds(arrays[p.Name+".post"], post) {
			return fmt.Errorf("%s is for other synapses than the %d that this seed and connector draw", given.Name, len(pre))
		}
	}
	if err := p.Import(values); err != nil {
		return fmt.Errorf("%s %w", given.Name, err)
	}
	return nil
}

// holds reports whether an optional array agrees with a list of neurons.
func holds(given *data.Array, neurons []int32) bool {
	if given == nil {
		return true
	}
	values, err := given.Floats()
	return err == nil && slices.EqualFunc(values, neurons, func(a float32, b int32) bool { return a == float32(b) })
}

// loadLearned loads what an archive holds besides weights, and notes what it lacks.
func (n *Network) loadLearned(path string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	arrays := map[string]*array.Array{}
	for _, name := range Names(n.Learned()) {
		member, err := archive.Open(name + ".npy")
		if err != nil {
			n.warnings = append(n.warnings, fmt.Sprintf("the starting weights lack %q, which therefore starts as in a new network", name))
			continue
		}
		arrays[name], err = array.ReadNPY(member)
		member.Close()
		if err != nil {
			return fmt.Errorf("%s: %s: %w", path, name, err)
		}
	}
	return n.SetLearned(arrays)
}
