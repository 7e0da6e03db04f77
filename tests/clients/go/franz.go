package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/twmb/franz-go/pkg/kgo"
)

// In the order of their numbers in a batch's attributes.
var codecNames = []string{"none", "gzip", "snappy", "lz4", "zstd"}

type franzGo struct{ speaksKip848 bool }

func (franzGo) produce(brokers []string, compression string) {
	options := []kgo.Opt{kgo.SeedBrokers(brokers...), franzLog()}
	if compression != "" {
		codecs := map[string]kgo.CompressionCodec{
			"gzip":   kgo.GzipCompression(),
			"snappy": kgo.SnappyCompression(),
			"lz4":    kgo.Lz4Compression(),
			"zstd":   kgo.ZstdCompression(),
		}
		options = append(options, kgo.ProducerBatchCompression(codecs[compression]))
	}
	producer := must(kgo.NewClient(options...))
	defer producer.Close()
	for topic, pairs := range sends {
		var records []*kgo.Record
		for _, pair := range pairs {
			records = append(records, &kgo.Record{Topic: topic, Key: pair.key, Value: pair.value})
		}
		check(producer.ProduceSync(context.Background(), records...).FirstErr())
		for _, record := range records {
			fmt.Println(record.Partition, record.Offset, string(record.Value))
		}
	}
}

// Its defaults are cooperative-sticky and the earliest offset.
func (mode franzGo) consume(ctx context.Context, brokers []string, topic, group string) {
	options := []kgo.Opt{
		kgo.SeedBrokers(brokers...), kgo.ConsumeTopics(topic), kgo.ConsumerGroup(group), franzLog(),
	}
	if mode.speaksKip848 {
		options = append(options, kgo.ServerSideBalancer())
	}
	consumer := must(kgo.NewClient(options...))
	defer consumer.Close()
	for ctx.Err() == nil {
		fetches := consumer.PollFetches(ctx)
		// These are errors from which it recovers by itself.
		fetches.EachError(func(_ string, _ int32, err error) { log.Print(err) })
		for record := range fetches.RecordsAll() {
			codec := codecNames[record.Attrs.CompressionType()]
			fmt.Println(record.Partition, record.Offset, string(record.Value), codec)
		}
	}
}

func franzLog() kgo.Opt {
	return kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelInfo, nil))
}
