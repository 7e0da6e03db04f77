//! Broker settings.

use groupscope_coordinator::BrokerConfig;

#[test]
fn the_defaults_are_kafkas_and_each_key_sets_something() {
    let defaults = [
        ("group.consumer.assignment.interval.ms", "1000"),
        ("group.consumer.assignor.offload.enable", "true"),
        ("group.consumer.assignors", "uniform,range"),
        ("group.consumer.heartbeat.interval.ms", "5000"),
        ("group.consumer.max.assignment.interval.ms", "15000"),
        ("group.consumer.max.heartbeat.interval.ms", "15000"),
        ("group.consumer.max.session.timeout.ms", "60000"),
        ("group.consumer.max.size", "2147483647"),
        ("group.consumer.migration.policy", "bidirectional"),
        ("group.consumer.min.assignment.interval.ms", "0"),
        ("group.consumer.min.heartbeat.interval.ms", "5000"),
        ("group.consumer.min.session.timeout.ms", "45000"),
        ("group.consumer.regex.refresh.interval.ms", "600000"),
        ("group.consumer.session.timeout.ms", "45000"),
        ("group.initial.rebalance.delay.ms", "3000"),
        ("group.max.session.timeout.ms", "1800000"),
        ("group.max.size", "2147483647"),
        ("group.min.session.timeout.ms", "6000"),
        ("group.version", "1"),
        ("message.max.bytes", "1048588"),
        ("offset.metadata.max.bytes", "4096"),
        ("offsets.retention.check.interval.ms", "600000"),
        ("offsets.retention.minutes", "10080"),
        ("offsets.topic.num.partitions", "50"),
    ];
    assert_eq!(BrokerConfig::KEYS, defaults.map(|(key, _)| key));
    for (key, default) in defaults {
        let mut config = BrokerConfig::default();
        assert_eq!(config.text(key).as_deref(), Some(default));
        let other = match default {
            "true" => "False",
            "uniform,range" => "range, uniform",
            "bidirectional" => "DISABLED",
            "1" => "0",
            "50" => " 7 ",
            _ => "10001",
        };
        config.set(key, other).unwrap();
        assert_ne!(config, BrokerConfig::default());
        config.set(key, default).unwrap();
        assert_eq!(config, BrokerConfig::default());
    }
}

#[test]
fn a_bad_setting_names_its_key_and_what_is_allowed() {
    let mut config = BrokerConfig::default();
    for value in ["0", "-1", "2147483648", "many", ""] {
        let error = config.set("group.max.size", value).unwrap_err();
        let allowed = "`group.max.size` must be a whole number from 1 to 2147483647";
        assert_eq!(
            (error.key(), error.to_string()),
            ("group.max.size", format!("{allowed}, not `{value}`"))
        );
    }
    assert_eq!(config.set("size", "1").unwrap_err().to_string(), "unknown broker setting `size`");
    assert_eq!(config, BrokerConfig::default());
}

#[test]
fn crossed_session_limits_blame_the_key_that_was_set() {
    assert_eq!(BrokerConfig::default().validate(), Ok(()));
    for (key, value) in
        [("group.min.session.timeout.ms", "1800001"), ("group.max.session.timeout.ms", "5999")]
    {
        let mut config = BrokerConfig::default();
        config.set(key, value).unwrap();
        assert_eq!(config.validate().unwrap_err().key(), key);
    }
}
