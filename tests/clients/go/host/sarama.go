package main

import (
	"context"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/IBM/sarama"
)

type saramaLibrary struct{}

var strategies = map[string]func() sarama.BalanceStrategy{
	"range":              sarama.NewBalanceStrategyRange,
	"roundrobin":         sarama.NewBalanceStrategyRoundRobin,
	"sticky":             sarama.NewBalanceStrategySticky,
	"cooperative-sticky": sarama.NewBalanceStrategyCooperativeSticky,
}

var saramaOffsets = map[int64]string{sarama.OffsetOldest: "earliest", sarama.OffsetNewest: "latest"}

type handler struct {
	*member
	owned partitions
}

func (saramaLibrary) open(m *member, topics []string, given settings) (func(context.Context), error) {
	config, h := sarama.NewConfig(), &handler{member: m}
	config.Consumer.MaxWaitTime = 100 * time.Millisecond
	// The broker holds the topics of all stories.
	config.Metadata.Full = false
	// A busy broker can list a new partition seconds before it serves it, which would end the session.
	config.Metadata.Retry.Max = 200
	for key, value := range given {
		configure(config, key, value)
	}
	list := config.Consumer.Group.Rebalance.GroupStrategies
	for place, strategy := range list {
		list[place] = watched{strategy, h}
		if cooperative, is := strategy.(cooperativeStrategy); is {
			list[place] = watchedCooperative{cooperative, h}
		}
	}
	consumer, err := sarama.NewConsumerGroup([]string{given["bootstrap.servers"]}, given["group.id"], config)
	return func(ctx context.Context) {
		defer consumer.Close()
		for ctx.Err() == nil {
			if err := consumer.Consume(ctx, topics, h); err != nil {
				m.report("warned", err)
				h.giveUpAll()
				time.Sleep(config.Consumer.Group.Rebalance.Retry.Backoff)
			}
		}
	}, err
}

func configure(config *sarama.Config, key, value string) {
	switch group := &config.Consumer.Group; key {
	case "bootstrap.servers", "group.id":
	case "client.id":
		config.ClientID = value
	case "group.instance.id":
		group.InstanceId = value
	case "partition.assignment.strategy":
		group.Rebalance.GroupStrategies = nil
		for name := range strings.SplitSeq(value, ",") {
			group.Rebalance.GroupStrategies = append(group.Rebalance.GroupStrategies, strategies[name]())
		}
	case "auto.offset.reset":
		if value == "earliest" {
			config.Consumer.Offsets.Initial = sarama.OffsetOldest
		}
	case "session.timeout.ms":
		group.Session.Timeout = milliseconds(value)
	case "heartbeat.interval.ms":
		group.Heartbeat.Interval = milliseconds(value)
	case "max.poll.interval.ms":
		group.Rebalance.Timeout = milliseconds(value)
	case "auto.commit.interval.ms":
		config.Consumer.Offsets.AutoCommit.Interval = milliseconds(value)
	case "metadata.max.age.ms":
		config.Metadata.RefreshFrequency = milliseconds(value)
	default:
		log.Fatal("no sarama setting for ", key)
	}
}

func (*handler) Setup(sarama.ConsumerGroupSession) error { return nil }

func (h *handler) Cleanup(sarama.ConsumerGroupSession) error {
	h.giveUpAll()
	return nil
}

func (h *handler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		// First, so that a story that has heard of the record can count on its commit.
		session.MarkMessage(message, "")
		h.process(message.Topic, message.Partition, message.Offset)
	}
	return nil
}

func (h *handler) giveUpAll() {
	h.giveUp("revoked", h.owned)
	h.owned = nil
}

func (h *handler) takeOn(share partitions) {
	h.giveUp("revoked", without(h.owned, share))
	h.callback("assigned", without(share, h.owned))
	h.owned = share
}

func without(all, others partitions) partitions {
	rest := partitions{}
	for topic, numbers := range all {
		rest[topic] = slices.DeleteFunc(slices.Clone(numbers), func(it int32) bool { return slices.Contains(others[topic], it) })
	}
	return rest
}

// A handler hears nothing of a cooperative rebalance, but a strategy hears of each assignment.
type watched struct {
	sarama.BalanceStrategy
	handler *handler
}

func (w watched) OnAssignment(assignment *sarama.ConsumerGroupMemberAssignment, _ int32) {
	w.handler.takeOn(assignment.Topics)
}

type cooperativeStrategy interface {
	sarama.OnAssignmentBalanceStrategy
	sarama.SubscriptionUserDataBalanceStrategy
	SupportedProtocols() []sarama.RebalanceProtocol
}

type watchedCooperative struct {
	cooperativeStrategy
	handler *handler
}

func (w watchedCooperative) OnAssignment(assignment *sarama.ConsumerGroupMemberAssignment, generation int32) {
	w.cooperativeStrategy.OnAssignment(assignment, generation)
	w.handler.takeOn(assignment.Topics)
}

func (saramaLibrary) defaults() map[string]any {
	config := sarama.NewConfig()
	group, offsets := config.Consumer.Group, config.Consumer.Offsets
	var names []string
	for _, strategy := range group.Rebalance.GroupStrategies {
		names = append(names, strategy.Name())
	}
	return map[string]any{
		"partition.assignment.strategy": strings.Join(names, ","),
		"group.instance.id":             group.InstanceId,
		"client.rack":                   config.RackID,
		"session.timeout.ms":            group.Session.Timeout,
		"heartbeat.interval.ms":         group.Heartbeat.Interval,
		"max.poll.interval.ms":          group.Rebalance.Timeout,
		"enable.auto.commit":            offsets.AutoCommit.Enable,
		"auto.commit.interval.ms":       offsets.AutoCommit.Interval,
		"auto.offset.reset":             saramaOffsets[offsets.Initial],
		"metadata.max.age.ms":           config.Metadata.RefreshFrequency,
		"request.timeout.ms":            config.Net.ReadTimeout,
		"retry.backoff.ms":              config.Metadata.Retry.Backoff,
	}
}

func (saramaLibrary) deal(assignor string, counts map[string]int32, members []subscriber) map[string]partitions {
	subscriptions, all := map[string]sarama.ConsumerGroupMemberMetadata{}, partitions{}
	for _, it := range members {
		subscriptions[it.id] = sarama.ConsumerGroupMemberMetadata{Topics: it.topics}
	}
	for topic, count := range counts {
		for partition := range count {
			all[topic] = append(all[topic], partition)
		}
	}
	return must(strategies[assignor]().Plan(subscriptions, all))
}
