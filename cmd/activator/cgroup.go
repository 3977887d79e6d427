package main

import (
	"io/fs"
	"strconv"
	"strings"
)

// cgroup reads the memory figures of this container, in bytes.
type cgroup struct {
	root fs.FS
	// These are the files of the limit, the usage and its breakdown.
	limitFile, usageFile, statFile string
	// These are the keys of the process's own memory and of the file cache in the breakdown.
	anonymousKey, cacheKey string
}

// findCgroup returns the container's cgroup, of version 2 or 1, and its memory limit. The limit is 0 if there is none.
func findCgroup(root fs.FS) (group *cgroup, limit int64) {
	const unlimited = 1 << 62 // Version 1 gives a huge number, and version 2 a word.
	for _, group := range []*cgroup{
		{root, "memory.max", "memory.current", "memory.stat", "anon", "file"},
		{root, "memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "memory/memory.stat", "total_rss", "total_cache"},
	} {
		if limit := group.number(group.limitFile, ""); limit > 0 && limit < unlimited {
			return group, limit
		}
	}
	return nil, 0
}

// kernelMemory is what the kernel charges the container beside the process and the file cache: mostly its sockets.
func (c *cgroup) kernelMemory() int64 {
	if c == nil {
		return 0
	}
	anonymous := c.number(c.statFile, c.anonymousKey+" ")
	if anonymous == 0 {
		return 0 // Without a breakdown, all of the process would count as the kernel's.
	}
	return max(0, c.number(c.usageFile, "")-anonymous-c.number(c.statFile, c.cacheKey+" "))
}

// number returns the value on the first line that starts with prefix, or 0.
func (c *cgroup) number(file, prefix string) int64 {
	data, _ := fs.ReadFile(c.root, file)
	for line := range strings.Lines(string(data)) {
		if text, found := strings.CutPrefix(line, prefix); found {
			value, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
			return value
		}
	}
	return 0
}
