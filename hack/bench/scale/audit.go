package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// audit reads on in the API server's log, which holds only the scalers' writes, failed ones too.
type audit struct{ offset int64 }

// writes counts those since the last call, by resource.
func (a *audit) writes() (leases int, others map[string]int, err error) {
	file, err := os.Open(filepath.Join(*work, "audit.log"))
	if err != nil {
		return 0, nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, a.offset, 1<<40))
	if err != nil {
		return 0, nil, err
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	a.offset += int64(len(data))
	others = map[string]int{}
	for line := range bytes.Lines(data) {
		var event struct{ ObjectRef struct{ Resource string } }
		if err := json.Unmarshal(line, &event); err != nil {
			return 0, nil, fmt.Errorf("the audit log: %w", err)
		}
		if resource := event.ObjectRef.Resource; resource == "leases" {
			leases++
		} else {
			others[resource]++
		}
	}
	return leases, others, nil
}
