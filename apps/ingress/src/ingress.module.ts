import { Module } from '@nestjs/common';
import { ApprovalsModule } from './approvals/approvals.module';
import { AuditModule } from './audit/audit.module';
import { BackupModule } from './backup/backup.module';
import { ConsoleModule } from './console/console.module';
import { CredentialsModule } from './credentials/credentials.module';
import { GrpcModule } from './grpc/grpc.module';
import { HealthController } from './http/health.controller';
import { ServicesController } from './http/services.controller';
import { MetricsModule } from './metrics/metrics.module';
import { NatsTriggersModule } from './nats/nats.module';
import { OperatorModule } from './operator/operator.module';
import { RunsModule } from './runs/runs.module';
import { SlackModule } from './slack/slack.module';
import { ThreadWorkersModule } from './thread-workers/thread-workers.module';
import { WebhooksModule } from './webhooks/webhooks.module';
import { ZombiesModule } from './zombies/zombies.module';

@Module({
  imports: [
    ApprovalsModule,
    AuditModule,
    BackupModule,
    ConsoleModule,
    CredentialsModule,
    GrpcModule,
    MetricsModule,
    NatsTriggersModule,
    OperatorModule,
    RunsModule,
    SlackModule,
    ThreadWorkersModule,
    WebhooksModule,
    ZombiesModule,
  ],
  controllers: [HealthController, ServicesController],
})
export class IngressModule {}
