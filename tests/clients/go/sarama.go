package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/IBM/sarama"
)

type saramaClient struct{}

func init() {
	sarama.Logger = log.Default()
}

func (saramaClient) produce(brokers []string, compression string) {
	config := sarama.NewConfig()
	// A SyncProducer refuses to start without this.
	config.Producer.Return.Successes = true
	if compression != "" {
		check(config.Producer.Compression.UnmarshalText([]byte(compression)))
	}
	producer := must(sarama.NewSyncProducer(brokers, config))
	for topic, pairs := range sends {
		var messages []*sarama.ProducerMessage
		for _, pair := range pairs {
			key, value := sarama.ByteEncoder(pair.key), sarama.ByteEncoder(pair.value)
			messages = append(messages, &sarama.ProducerMessage{Topic: topic, Key: key, Value: value})
		}
		check(producer.SendMessages(messages))
		for index, message := range messages {
			fmt.Println(message.Partition, message.Offset, string(pairs[index].value))
		}
	}
	check(producer.Close())
}

func (handler saramaClient) consume(ctx context.Context, brokers []string, topic, group string) {
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	consumer := must(sarama.NewConsumerGroup(brokers, group, config))
	// Consume returns at the end of each generation, and leaves trying again to its caller.
	for ctx.Err() == nil {
		if err := consumer.Consume(ctx, []string{topic}, handler); err != nil {
			log.Print(err)
			time.Sleep(time.Second)
		}
	}
	check(consumer.Close())
}

func (saramaClient) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (saramaClient) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (saramaClient) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		session.MarkMessage(message, "")
		fmt.Println(message.Partition, message.Offset, string(message.Value))
	}
	return nil
}
