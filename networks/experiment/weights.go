package experiment

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/etasim/etasim/internal/format1"
	"github.com/etasim/etasim/networks/data"
)

// WriteWeights writes a NumPy archive with all that the network needs to be
// used again: its weights, whatever else it has learned, and the profile of its
// data. The experiment must have been started.
func (x *Experiment) WriteWeights(w io.Writer) error {
	archive := zip.NewWriter(w)
	if err := x.Network.AddWeights(archive); err != nil {
		return err
	}
	if profile := x.profile(); profile != nil {
		if err := profile.Write(archive); err != nil {
			return err
		}
	}
	return archive.Close()
}

// openData opens the data, as the starting weights know it if they come from a run.
func (x *Experiment) openData() (*data.Set, error) {
	d := x.Description
	if d.Network.Weights != "" && d.Data.Inherit && !x.restored {
		profile, err := profileOf(d.Network.Weights, d.Data)
		if err != nil {
			return nil, under("network.weights", err)
		}
		if profile == nil {
			x.warnings = append(x.warnings, "has starting weights that say nothing of their data, so the scaling and the classes are those of this data")
		}
		x.inherited = profile
	}
	set, err := d.Data.OpenFor(x.inherited)
	return set, under("data", err)
}

// packProfile returns a profile as an archive of its own, or nil for none.
func packProfile(profile *data.Profile) []byte {
	if profile == nil {
		return nil
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	_ = profile.Write(archive) // a buffer takes anything
	_ = archive.Close()
	return packed.Bytes()
}

// unpackProfile is the inverse of packProfile.
func unpackProfile(packed []byte) (*data.Profile, error) {
	if len(packed) == 0 {
		return nil, nil
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return nil, err
	}
	return data.ReadProfile(archive)
}

// profileOf returns the profile that goes with an archive of weights, or nil if
// they come from no run on data. Current is the data that they are to be used on.
func profileOf(path string, current *data.Data) (*data.Profile, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s as a NumPy archive: %w", path, err)
	}
	defer archive.Close()
	profile, err := data.ReadProfile(&archive.Reader)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if profile != nil {
		return profile, nil
	}
	return deriveProfile(filepath.Dir(path), current)
}

// deriveProfile works a profile out from the data of the run in a folder, for
// weights that were stored without one, as all were in format 1. It returns nil
// if the folder holds no run on data.
func deriveProfile(dir string, current *data.Data) (*data.Profile, error) {
	var summary struct {
		Format int    `json:"format"`
		Hash   string `json:"train_data_sha256"`
		Trials int64  `json:"trials"`
	}
	text, err := os.ReadFile(filepath.Join(dir, "summary.json"))
	if err != nil || json.Unmarshal(text, &summary) != nil || summary.Hash == "" {
		return nil, nil //nolint:nilerr // then it is not a run folder
	}
	run, err := loadStored(filepath.Join(dir, "experiment.toml"), summary.Format)
	if err != nil {
		return nil, fmt.Errorf("cannot read the run that the weights come from: %s", oneLine(err))
	}
	// The data may have moved, to where the current experiment has it.
	for _, source := range []data.Source{run.Data.Source, current.Source} {
		candidate := *run.Data
		candidate.Source = source
		set, err := candidate.Open()
		if err != nil || set.Load() != nil {
			continue
		}
		if hash, _ := set.Hashes(); hash == summary.Hash {
			return set.Profile(summary.Trials > 0), nil
		}
	}
	return nil, fmt.Errorf("the weights lack the scaling and classes of their data, and the data of the run in %s is gone or has changed "+
		"(its hash was %.12s); put it back, or set data.inherit = false to read the data as if for a new network", dir, summary.Hash)
}

// loadStored loads the experiment of a run, as it was meant in the run's format.
func loadStored(path string, format int) (*Description, error) {
	if format != 1 {
		return Load(path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Load(path, format1.Settings(string(text))...)
}
