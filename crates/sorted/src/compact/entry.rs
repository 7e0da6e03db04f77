use super::SortedMap;
use super::order::Order;

pub struct Entry<'a, K, V> {
    map: &'a mut SortedMap<K, V>,
    key: K,
}

pub struct FirstEntry<'a, K, V> {
    map: &'a mut SortedMap<K, V>,
    slot: usize,
}

impl<K: Ord, V> SortedMap<K, V> {
    pub fn entry(&mut self, key: K) -> Entry<'_, K, V> {
        Entry { map: self, key }
    }

    pub fn first_entry(&mut self) -> Option<FirstEntry<'_, K, V>> {
        Some(FirstEntry { slot: self.keys.order.get(Order::FIRST)?, map: self })
    }
}

impl<'a, K: Ord, V> Entry<'a, K, V> {
    pub fn and_modify(self, modify: impl FnOnce(&mut V)) -> Self {
        if let Some(value) = self.map.get_mut(&self.key) {
            modify(value);
        }
        self
    }

    pub fn or_default(self) -> &'a mut V
    where
        V: Default,
    {
        self.or_insert_with_key(|_| V::default())
    }

    pub fn or_insert(self, value: V) -> &'a mut V {
        self.or_insert_with_key(|_| value)
    }

    pub fn or_insert_with(self, make: impl FnOnce() -> V) -> &'a mut V {
        self.or_insert_with_key(|_| make())
    }

    pub fn or_insert_with_key(self, make: impl FnOnce(&K) -> V) -> &'a mut V {
        let Self { map, key } = self;
        let (place, slot) = map.keys.find(&key);
        let slot = slot.unwrap_or_else(|| {
            map.values.push(make(&key));
            map.keys.insert_at(place, key);
            map.len() - 1
        });
        &mut map.values[slot]
    }
}

impl<K: Ord, V> FirstEntry<'_, K, V> {
    pub fn key(&self) -> &K {
        &self.map.keys.items[self.slot]
    }

    pub fn remove(self) -> V {
        self.map.keys.remove_at(Order::FIRST);
        self.map.values.swap_remove(self.slot)
    }
}
