package metrics

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Listen opens HOST:PORT. Without a host, it listens on loopback only.
func Listen(address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve metrics: %w", err)
	}
	return listener, nil
}

// Serve answers /metrics, with the process' own metrics too, until stop is closed.
func (r *Run) Serve(listener net.Listener, stop <-chan struct{}) {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{r.registry, process}, promhttp.HandlerOpts{
		DisableCompression: true, MaxRequestsInFlight: 4,
	}))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 10 * time.Minute}
	go func() { _ = server.Serve(listener) }() // which returns an error once closed
	<-stop
	server.Close()
}

// CheckFile returns an error if [Run.WriteFile] would be of no use. It leaves
// the file alone, which may be that of another run.
func CheckFile(path string) error {
	if filepath.Ext(path) != ".prom" {
		return fmt.Errorf("the metrics file is %q, but node_exporter reads only names that end in .prom", path)
	}
	trial, err := os.CreateTemp(filepath.Dir(path), ".etasim")
	if err != nil {
		return fmt.Errorf("cannot write metrics: %w", err)
	}
	trial.Close()
	return os.Remove(trial.Name())
}

// WriteFile writes the metrics for node_exporter's textfile collector. Those
// named go_ and process_ are left out, as they would clash with that program's.
func (r *Run) WriteFile(path string) error {
	if err := prometheus.WriteToTextfile(path, r.registry); err != nil {
		return fmt.Errorf("cannot write metrics: %w", err)
	}
	return nil
}
