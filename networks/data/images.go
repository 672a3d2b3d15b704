package data

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etasim/etasim/sim"
)

func init() { sim.Register("images", func() Source { return new(Images) }) }

// Images is a folder of PNG or JPEG files, with a subfolder for each class. The
// features are the pixels, row by row, from 0 to 255.
type Images struct {
	// The folder.
	Path string `toml:"path" is:"required path"`
	// A second such folder, for testing. Default: a share of the first.
	TestPath string `toml:"test_path" is:"path"`
	// The height and width to scale every image to. Default: all must have one size.
	Size *[2]int `toml:"size" range:"[1,8192]"`
	// One value for a pixel, or three. Default: as the files are stored, which must then agree.
	Color string `toml:"color" choices:"gray rgb" is:"optional"`
	// What shows through transparent pixels. Default: such images are refused.
	Background string `toml:"background" choices:"black white" is:"optional"`
}

// Open implements [Source].
func (m *Images) Open() (Arrays, error) { return m.openFor(nil) }

// openFor gives the images the shape that a trained network knows, if there is one.
func (m *Images) openFor(trained *Profile) (Arrays, error) {
	labels := new(spellings)
	train, err := listClasses(m.Path, labels)
	if err != nil {
		return Arrays{}, refusePath(err)
	}
	var test labelledFiles
	if m.TestPath != "" {
		test, err = listClasses(m.TestPath, labels)
		if err != nil {
			return Arrays{}, sim.Refuse("test_path", "%v", err)
		}
	}
	format, err := m.format(slices.Concat(train.paths, test.paths), trained)
	if err != nil {
		return Arrays{}, err
	}
	names, classes := labels.classify(true)
	a := Arrays{ClassNames: names, Train: format.array(m.Path, train.paths), TrainLabels: labelArray(train.labels, classes)}
	a.doubts.Include("path", labels.checkNumbers())
	if format.mixed && m.Color == "" && trained == nil {
		a.doubts.Add("color", `is missing, and some files are gray while others have colour; set it to "gray" or "rgb"`)
	}
	if m.TestPath != "" {
		a.Test = format.array(m.TestPath, test.paths)
		a.TestLabels = labelArray(test.labels, classes)
	}
	return a, nil
}

// labelArray returns the class of each of some spellings.
func labelArray(spelled, classes []int) *Array {
	labels := make([]int, len(spelled))
	for row, spelling := range spelled {
		labels[row] = classes[spelling]
	}
	return FromLabels(labels)
}

// labelledFiles are images, each with the number of its label's spelling.
type labelledFiles struct {
	paths  []string
	labels []int
}

// splitNames are those of folders that hold a split of the data, and not a class.
var splitNames = []string{"train", "training", "test", "testing", "val", "valid", "validation"}

// listClasses lists the images in each subfolder, at any depth.
func listClasses(folder string, labels *spellings) (files labelledFiles, err error) {
	names, err := listImages(folder)
	if err != nil {
		return files, err
	}
	classes := map[string]bool{}
	for _, name := range names {
		class, _, inSubfolder := strings.Cut(name, "/")
		if !inSubfolder {
			return files, fmt.Errorf("%s is in no subfolder, so it has no class", filepath.Join(folder, name))
		}
		classes[strings.ToLower(class)] = true
		files.paths = append(files.paths, filepath.Join(folder, name))
		files.labels = append(files.labels, labels.number(class))
	}
	isClass := func(name string) bool { return !slices.Contains(splitNames, name) }
	found := slices.Sorted(maps.Keys(classes))
	if !slices.ContainsFunc(found, isClass) {
		return files, fmt.Errorf("the subfolders of %s (%s) are splits, not classes; name one in path, and another in test_path",
			folder, strings.Join(found, ", "))
	}
	return files, nil
}

// The endings of the files that are read, and of images that cannot be.
var (
	imageEndings      = []string{".png", ".jpg", ".jpeg"}
	otherImageEndings = []string{".tif", ".tiff", ".bmp", ".gif", ".webp", ".pgm", ".ppm", ".heic", ".avif", ".jp2"}
)

func hasEnding(name string, endings ...string) bool {
	return slices.Contains(endings, strings.ToLower(filepath.Ext(name)))
}

// listImages returns the images within a folder, in the order of their paths
// from there. It passes over hidden files, and files that are no images.
func listImages(folder string) (names []string, err error) {
	var visit fs.WalkDirFunc
	files := os.DirFS(folder)
	visit = func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("cannot read the folder %s: %w", folder, err)
		}
		hidden := name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case hasEnding(name, imageEndings...):
			names = append(names, name)
		case hasEnding(name, otherImageEndings...):
			return fmt.Errorf("%s is neither PNG nor JPEG; convert it, or move it away", filepath.Join(folder, name))
		case entry.Type() == fs.ModeSymlink:
			// A class may be a link to a folder. The system ends a circle of links with an error.
			return fs.WalkDir(files, name, visit)
		}
		return nil
	}
	if err := fs.WalkDir(files, ".", visit); err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no PNG or JPEG file", folder)
	}
	inNaturalOrder(names)
	return names, nil
}
