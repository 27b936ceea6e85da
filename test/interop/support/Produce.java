import java.io.*;
import java.util.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Drives Kafka's own Java client by one command a line. It answers each `done` with a line. */
public class Produce {
  public static void main(String[] args) throws Exception {
    Admin admin = Admin.create(Map.of("bootstrap.servers", args[0]));
    Map<String, Producer<byte[], byte[]>> producers = new HashMap<>();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      Producer<byte[], byte[]> producer = words.length > 1 ? producers.get(words[1]) : null;
      switch (words[0]) {
        case "topic" -> admin.createTopics(List.of(new NewTopic(words[1], Integer.parseInt(words[2]), (short) 1))).all().get();
        case "grow" -> admin.createPartitions(Map.of(words[1], NewPartitions.increaseTo(Integer.parseInt(words[2])))).all().get();
        case "expire" -> admin.deleteRecords(Map.of(new TopicPartition(words[1], 0), RecordsToDelete.beforeOffset(Long.parseLong(words[2])))).all().get();
        case "producer" -> {
          Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", args[0], "compression.type", words[2], "linger.ms", 20));
          if (words.length > 3) settings.put("transactional.id", words[1]);
          producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
          if (words.length > 3) producer.initTransactions();
          producers.put(words[1], producer);
        }
        case "begin" -> producer.beginTransaction();
        case "commit" -> producer.commitTransaction();
        case "abort" -> { producer.flush(); producer.abortTransaction(); }
        case "flush" -> producer.flush();
        case "send" -> producer.send(new ProducerRecord<>(words[2], words[3].equals("-") ? null : Integer.valueOf(words[3]), bytes(words[4]), bytes(words[5])));
        case "done" -> { producers.values().forEach(Producer::flush); System.out.println("done"); }
        default -> throw new IllegalArgumentException(line);
      }
    }
    System.exit(0);
  }

  static byte[] bytes(String word) {
    return word.equals("-") ? null : Base64.getDecoder().decode(word);
  }
}
