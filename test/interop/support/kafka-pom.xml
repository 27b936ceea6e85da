<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- Nothing is built. Maven only resolves a broker, Kafka Connect and Debezium, with what they need. -->
  <modelVersion>4.0.0</modelVersion>
  <groupId>headpond</groupId>
  <artifactId>interop-kafka</artifactId>
  <version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>4.1.0</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>connect-runtime</artifactId><version>4.1.0</version></dependency>
    <dependency><groupId>io.debezium</groupId><artifactId>debezium-connector-postgres</artifactId><version>3.3.1.Final</version></dependency>
  </dependencies>
</project>
