package main

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"codeberg.org/sbinet/npyio/npz"
)

const pixels, mnistRows = 28 * 28, 60_000

// writeData makes IDX folders of MNIST with 2, 10 and 100 classes. Two classes
// are odd and even, and a hundred cut each digit into ten at random.
func (b *bench) writeData() {
	images, digits := mnist("images-idx3")[16:], mnist("labels-idx1")[8:]
	for _, classes := range []int{2, 10, 100} {
		labels := make([]uint8, len(digits))
		for row, digit := range digits {
			labels[row] = uint8((int(digit) + 10*row) % classes)
		}
		writeIDX(filepath.Join(b.dir, fmt.Sprint("classes", classes)), images, labels)
	}
	for _, size := range sizes {
		rows := int(size * mnistRows / 10)
		name := filepath.Join(b.dir, fmt.Sprint("rows", rows))
		writeIDX(name, images[:rows*pixels], digits[:rows])
		writeNPZ(name+".npz", images[:rows*pixels], digits[:rows])
		writeCSV(name+".csv", images[:rows*pixels], digits[:rows])
	}
}

func mnist(part string) []uint8 {
	zipped := must(os.ReadFile("networks/data/mnist/train-" + part + "-ubyte.gz"))
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(zipped)))))
}

// writeIDX makes a test set of the first hundred rows. It changes a pixel in each, as etasim refuses to test on training rows.
func writeIDX(dir string, images, labels []uint8) {
	check(os.Mkdir(dir, 0o777))
	write := func(name string, values []uint8, header ...uint32) {
		check(os.WriteFile(filepath.Join(dir, name), append(must(binary.Append(nil, binary.BigEndian, header)), values...), 0o666))
	}
	test := slices.Clone(images[:100*pixels])
	for row := range 100 {
		test[row*pixels]++
	}
	for split, values := range map[string][]uint8{"train": images, "t10k": test} {
		rows := len(values) / pixels
		write(split+"-images-idx3-ubyte", values, 0x803, uint32(rows), 28, 28)
		write(split+"-labels-idx1-ubyte", labels[:rows], 0x801, uint32(rows))
	}
}

func writeNPZ(path string, images, labels []uint8) {
	rows := make([][pixels]uint8, len(labels))
	for row := range rows {
		copy(rows[row][:], images[row*pixels:])
	}
	archive := must(npz.Create(path))
	check(errors.Join(archive.Write("x_train.npy", rows), archive.Write("y_train.npy", labels), archive.Close()))
}

func writeCSV(path string, images, labels []uint8) {
	text := []byte("label")
	for pixel := range pixels {
		text = fmt.Append(text, ",pixel", pixel)
	}
	for row, label := range labels {
		text = fmt.Append(text, "\n", label)
		for _, value := range images[row*pixels:][:pixels] {
			text = strconv.AppendInt(append(text, ','), int64(value), 10)
		}
	}
	check(os.WriteFile(path, text, 0o666))
}
