// Command registry is the test cluster's image registry, in memory and on loopback.
// It starts with the two images that cannot be fetched there: "base" for ko, and
// "pause", made from the program that is its only argument.
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const address = "localhost:5000"

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: registry PAUSE-PROGRAM")
	}
	log.Fatal(serve(os.Args[1]))
}

func serve(pausePath string) error {
	pause, err := os.ReadFile(pausePath)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", address)
	if err != nil {
		return err
	}
	stopped := make(chan error)
	go func() { stopped <- http.Serve(listener, registry.New(registry.Logger(log.New(io.Discard, "", 0)))) }()
	if err := errors.Join(publish("base", nil), publish("pause", pause)); err != nil {
		return err
	}
	return <-stopped
}

// publish stores an image that runs program, if there is one, as a user other than root.
func publish(repository string, program []byte) error {
	config := v1.Config{User: "65532"}
	if program != nil {
		config.Entrypoint = []string{"/program"}
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: "amd64", RootFS: v1.RootFS{Type: "layers"}, Config: config,
	})
	if err != nil {
		return err
	}
	files, err := archive(program)
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, static.NewLayer(files, types.DockerUncompressedLayer)); err != nil {
		return err
	}
	tag, err := name.NewTag(address + "/" + repository)
	if err != nil {
		return err
	}
	return remote.Write(tag, image)
}

func archive(program []byte) ([]byte, error) {
	var files bytes.Buffer
	w := tar.NewWriter(&files)
	err := w.WriteHeader(&tar.Header{Name: "tmp/", Typeflag: tar.TypeDir, Mode: 0o1777})
	if program != nil {
		headerErr := w.WriteHeader(&tar.Header{Name: "program", Mode: 0o755, Size: int64(len(program))})
		_, writeErr := w.Write(program)
		err = errors.Join(err, headerErr, writeErr)
	}
	err = errors.Join(err, w.Close())
	return files.Bytes(), err
}
