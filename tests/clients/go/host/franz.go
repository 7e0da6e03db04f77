package main

import (
	"context"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type franzGo struct{}

var balancers = map[string]func() kgo.GroupBalancer{
	"range":              kgo.RangeBalancer,
	"roundrobin":         kgo.RoundRobinBalancer,
	"sticky":             kgo.StickyBalancer,
	"cooperative-sticky": kgo.CooperativeStickyBalancer,
	// Under KIP-848 the first balancer stands for the server's assignor.
	"uniform": kgo.CooperativeStickyBalancer,
}

var franzOffsets = map[string]kgo.Offset{"earliest": kgo.NewOffset().AtStart(), "latest": kgo.NewOffset().AtEnd()}

func (franzGo) open(m *member, topics []string, given settings) (func(context.Context), error) {
	pattern, isPattern := strings.CutPrefix(topics[0], "^")
	topics[0] = pattern
	options := []kgo.Opt{
		kgo.ConsumeTopics(topics...),
		kgo.FetchMaxWait(100 * time.Millisecond),
		kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, share partitions) {
			m.callback("assigned", share)
		}),
		// This displaces the client's own callback, which commits.
		kgo.OnPartitionsRevoked(func(ctx context.Context, client *kgo.Client, share partitions) {
			if err := client.CommitUncommittedOffsets(ctx); err != nil {
				m.report("warned", err)
			}
			m.giveUp("revoked", share)
		}),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, share partitions) { m.giveUp("lost", share) }),
	}
	if isPattern {
		options = append(options, kgo.ConsumeRegex())
	}
	for key, value := range given {
		options = append(options, franzOptions(key, value)...)
	}
	client, err := kgo.NewClient(options...)
	return func(ctx context.Context) {
		defer client.Close()
		m.addTopics.Store(client.AddConsumeTopics)
		for ctx.Err() == nil {
			fetches := client.PollFetches(ctx)
			if err := fetches.Err(); err != nil && ctx.Err() == nil {
				m.report("warned", err)
			}
			for record := range fetches.RecordsAll() {
				m.process(record.Topic, record.Partition, record.Offset)
			}
		}
	}, err
}

// giveUp leaves out the calls that name no partition.
func (m *member) giveUp(kind string, share partitions) {
	if listed(share) != "" {
		m.callback(kind, share)
	}
}

func franzOptions(key, value string) []kgo.Opt {
	var option kgo.Opt
	switch key {
	case "bootstrap.servers":
		option = kgo.SeedBrokers(value)
	case "group.id":
		option = kgo.ConsumerGroup(value)
	case "client.id":
		option = kgo.ClientID(value)
	case "client.rack":
		option = kgo.Rack(value)
	case "group.instance.id":
		option = kgo.InstanceID(value)
	case "group.protocol":
		if value == "classic" {
			return nil
		}
		option = kgo.ServerSideBalancer()
	case "partition.assignment.strategy", "group.remote.assignor":
		var list []kgo.GroupBalancer
		for name := range strings.SplitSeq(value, ",") {
			list = append(list, balancers[name]())
		}
		option = kgo.Balancers(list...)
	case "auto.offset.reset":
		option = kgo.ConsumeStartOffset(franzOffsets[value])
	case "session.timeout.ms":
		option = kgo.SessionTimeout(milliseconds(value))
	case "heartbeat.interval.ms":
		option = kgo.HeartbeatInterval(milliseconds(value))
	case "max.poll.interval.ms":
		option = kgo.RebalanceTimeout(milliseconds(value))
	case "auto.commit.interval.ms":
		option = kgo.AutoCommitInterval(milliseconds(value))
	case "metadata.max.age.ms":
		option = kgo.MetadataMaxAge(milliseconds(value))
	default:
		log.Fatal("no franz-go option for ", key)
	}
	return []kgo.Opt{option}
}

func (franzGo) defaults() map[string]any {
	client := must(kgo.NewClient())
	defer client.Close()
	var names []string
	for _, balancer := range client.OptValue(kgo.Balancers).([]kgo.GroupBalancer) {
		names = append(names, balancer.ProtocolName())
	}
	defaults := map[string]any{
		"group.protocol":                map[any]string{false: "classic", true: "consumer"}[client.OptValue(kgo.ServerSideBalancer)],
		"partition.assignment.strategy": strings.Join(names, ","),
		"group.instance.id":             client.OptValue(kgo.InstanceID),
		"client.rack":                   client.OptValue(kgo.Rack),
		"session.timeout.ms":            client.OptValue(kgo.SessionTimeout),
		"heartbeat.interval.ms":         client.OptValue(kgo.HeartbeatInterval),
		"max.poll.interval.ms":          client.OptValue(kgo.RebalanceTimeout),
		"enable.auto.commit":            !client.OptValue(kgo.DisableAutoCommit).(bool),
		"auto.commit.interval.ms":       client.OptValue(kgo.AutoCommitInterval),
		"metadata.max.age.ms":           client.OptValue(kgo.MetadataMaxAge),
		"request.timeout.ms":            client.OptValue(kgo.RequestTimeoutOverhead),
	}
	for name, offset := range franzOffsets {
		if client.OptValue(kgo.ConsumeStartOffset) == offset {
			defaults["auto.offset.reset"] = name
		}
	}
	return defaults
}

func (franzGo) deal(assignor string, counts map[string]int32, members []subscriber) map[string]partitions {
	balancer := balancers[assignor]()
	// A leader sorts before it calls its balancer: static members first, by their instance ids.
	place := func(it subscriber) string {
		if it.instance == "" {
			return "1" + it.id
		}
		return "0" + it.instance
	}
	slices.SortFunc(members, func(a, b subscriber) int { return strings.Compare(place(a), place(b)) })
	var joined []kmsg.JoinGroupResponseMember
	for _, it := range members {
		entry := kmsg.JoinGroupResponseMember{MemberID: it.id, ProtocolMetadata: balancer.JoinGroupMetadata(it.topics, nil, -1)}
		if it.instance != "" {
			entry.InstanceID = &it.instance
		}
		joined = append(joined, entry)
	}
	dealer, _, err := balancer.MemberBalancer(joined)
	shares := map[string]partitions{}
	for _, it := range must(must(dealer, err).(kgo.GroupMemberBalancerOrError).BalanceOrError(counts)).IntoSyncAssignment() {
		shares[it.MemberID] = must(kgo.ParseConsumerSyncAssignment(it.MemberAssignment))
	}
	return shares
}
