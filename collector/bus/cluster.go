package bus

import (
	"errors"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
)

// clusterHeader carries Options.Cluster. Clients that do not know the header ignore it.
const clusterHeader = "Swell-Cluster"

// publishOn sends a message that is marked as this cluster's, where the server takes headers. reply may be empty.
func (b *Bus) publishOn(c *connection, subject, reply string, data []byte) error {
	message := &nats.Msg{Subject: c.subjects.of(subject), Reply: reply, Data: data, Header: b.header}
	err := c.conn.PublishMsg(message)
	if errors.Is(err, nats.ErrHeadersNotSupported) {
		message.Header = nil
		return c.conn.PublishMsg(message)
	}
	return err
}

// admit reports whether a message is for this cluster, and counts and logs it if not. A message that names no cluster is admitted.
func (b *Bus) admit(message *nats.Msg) bool {
	cluster := message.Header.Get(clusterHeader)
	if cluster == "" || b.options.Cluster == "" || cluster == b.options.Cluster {
		return true
	}
	b.otherClusterLog.Do(func() {
		b.options.Logger.Errorw("Dropping messages of another cluster that uses the same NATS subjects; give each cluster its own "+prefixKey,
			zap.String("cluster", cluster), zap.String("thisCluster", b.options.Cluster), zap.String("subject", message.Subject))
	})
	b.fromOtherClusters.Add(1)
	return false
}

// FromOtherClusters counts the messages that were dropped because another cluster sent them.
func (b *Bus) FromOtherClusters() uint64 { return b.fromOtherClusters.Load() }
